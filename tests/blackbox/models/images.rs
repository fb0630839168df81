//! `--image`, and `file_read` of an image.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{GenericImageView, ImageFormat};
use scripted_model::{Reply, Request};

use super::{answering, picture, png, with};
use crate::call::{read, steps};
use crate::world::{Run, World, assert_contains};

/// Each file that it holds.
fn sent(request: &Request) -> Vec<Vec<u8>> {
    let encoded = request.body.split(";base64,").skip(1).map(|rest| rest.split('"').next().unwrap());
    encoded.map(|encoded| BASE64_STANDARD.decode(encoded).unwrap()).collect()
}

fn shape(file: &[u8]) -> (ImageFormat, (u32, u32)) {
    (image::guess_format(file).unwrap(), image::load_from_memory(file).unwrap().dimensions())
}

#[test]
fn each_format_is_known_by_its_header_and_sent_as_one_that_every_api_takes() {
    use ImageFormat::{Gif, Jpeg, Png, WebP};
    for (format, size, expected) in [
        (Png, (4, 3), (Png, (4, 3))),
        (Jpeg, (4, 3), (Jpeg, (4, 3))),
        (Gif, (4, 3), (Png, (4, 3))),
        (WebP, (4, 3), (Png, (4, 3))),
        (Png, (4000, 10), (Png, (2000, 5))),
        (Jpeg, (1, 6000), (Jpeg, (1, 2000))),
    ] {
        let (world, file) = (World::playing(steps([read("shot.txt")])), picture(format, size, 9));
        world.write("shot.txt", &file);
        world.run(&["-i", "shot.txt"]).expect(0);
        let [attached, read] = &sent(&world.last_request())[..] else { panic!("two images") };
        assert_eq!(
            (shape(attached), attached == read, *attached == file),
            (expected, true, (format, size) == expected)
        );
        assert_contains(&world.last_request().contents("tool")[0], &format!("[{}x{} pixels", size.0, size.1));
        assert_eq!(world.database().query_row("SELECT count(*) FROM blobs", [], |row| row.get(0)), Ok(1));
    }
}

#[test]
fn a_photo_is_turned_upright_and_a_heavy_image_is_made_lighter() {
    let world = answering();
    let quarter_turn = b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let photo = picture(ImageFormat::Jpeg, (4, 3), 9);
    world.write("photo.jpg", [&photo[..2], quarter_turn, &photo[2..]].concat());
    world.write("padded.png", [png(9), vec![0; 4 << 20]].concat());
    world.run(&["-i", "photo.jpg", "-i", "padded.png"]).expect(0);
    assert_eq!(sent(&world.last_request()).iter().map(|file| shape(file).1).collect::<Vec<_>>(), [(3, 4), (4, 3)]);
    assert!(world.last_request().body.len() < 20_000);
}

#[test]
fn what_is_no_sound_image_is_never_sent() {
    let mut world = World::new();
    let huge = b"GIF89a\xff\xff\xff\xff\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    for (file, problem) in
        [(&png(1)[..40], "it is damaged"), (huge, "too many pixels"), (b"GIF89a is a format.", "not a PNG, JPEG")]
    {
        world.write("a.png", file);
        world.run(&["-i", "a.png"]).expect(2).says(problem);
        assert_contains(
            world.call("file_read", read("a.png").1).ok(),
            if problem.starts_with("not") { "is a format." } else { problem },
        );
        assert!(sent(&world.last_request()).is_empty());
    }
}

#[test]
fn a_model_that_cannot_see_gets_notes_and_no_attachment() {
    let world = World::playing([steps([read("a.png")]), steps([read("a.png")])].concat());
    world.write("a.png", png(1));
    let blind = |flags: &[&str]| Run::of(world.task(flags).args(with(["models.model.vision=false"])));
    blind(&["-i", "a.png"]).expect(2).says("test/model cannot see images");
    assert!(world.server.requests().is_empty() && world.reeve(&["session", "list", "--json"]).stdout.trim() == "[]");
    world.run(&[]).expect(0);
    blind(&["--continue"]).expect(0);
    assert_eq!(
        (sent(&world.last_request()).len(), world.last_request().body.matches("cannot see images").count()),
        (0, 2)
    );
}

#[test]
fn a_server_that_refuses_images_gets_notes_unless_one_is_the_question() {
    let refusal = Reply::error(500, "image input is not supported - hint: provide the mmproj");
    let world =
        World::playing([Reply::call("file_read", read("a.png").1), refusal.clone(), Reply::text("Done."), refusal]);
    world.write("a.png", png(1));
    world.run(&[]).expect(0).says("images are left out");
    assert!(sent(&world.last_request()).is_empty());
    world.run(&["-i", "a.png"]).expect(1).says("takes no images; choose a model that does");
}

#[test]
fn a_request_holds_only_so_many_and_the_oldest_go_in_batches() {
    let names: Vec<String> = (0..7).map(|shade| format!("{shade}.png")).collect();
    let world = World::playing(steps(names.iter().map(|name| read(name))));
    names.iter().zip(0..).for_each(|(name, shade)| world.write(name, png(shade)));
    let cap = with(["models.model.max_images=4"]);
    Run::of(world.task(&[]).args(&cap)).expect(0);
    let requests = world.server.requests();
    assert_eq!(requests.iter().map(|request| sent(request).len()).collect::<Vec<_>>(), [0, 1, 2, 3, 4, 3, 4, 3]);
    assert_eq!(sent(&world.last_request()), [4, 5, 6].map(png));
    assert_eq!(requests.windows(2).filter(|pair| !pair[1].extends(&pair[0])).count(), 2);
    Run::of(world.task(&[]).args(&cap).args(names.iter().flat_map(|name| ["-i", name])))
        .expect(2)
        .says("at most 4 images");
}
