//! `/model`.

use reeve_engine::admin::{self, ListedModel, ListedProvider};
use reeve_types::Effort;

use super::{misused, told};
use crate::chat::{Chat, Outcome};
use crate::picker::{Choice, Picker};
use crate::words::{self, t};

pub fn model(chat: &mut Chat, arguments: &str) -> Outcome {
    match arguments.split_whitespace().collect::<Vec<_>>()[..] {
        [] => return choose(chat),
        [effort] if Effort::NAMES.contains(&effort) => chat.switch_model(&chat.model.name.clone(), Some(effort))?,
        [name] => chat.switch_model(name, None)?,
        [name, effort] => chat.switch_model(name, Some(effort))?,
        _ => return Err(misused("model")),
    }
    let effort = chat.model.effort.map(|effort| format!(" ({effort})")).unwrap_or_default();
    chat.transcript.say(&t!("model.now", model = chat.model.name, effort = effort));
    Ok(())
}

fn choice(ListedModel { name, context_window, price, .. }: &ListedModel) -> Choice {
    let window = context_window.map(|tokens| t!("model.window", tokens = words::count(tokens).replace(".0", "")));
    let price = price.as_ref().map(|price| t!("model.price", input = price.input.0, output = price.output.0));
    Choice::new(name, window.into_iter().chain(price).collect::<Vec<_>>().join(" · "))
}

/// The models that are known, and then those that the present provider's server has.
fn choose(chat: &mut Chat) -> Outcome {
    let providers = chat.launch.load().and_then(|config| admin::models(config, None)).map_err(told)?;
    let (config, current) = (chat.controls.config(), chat.model.name.clone());
    let (mut choices, mut servers) = (vec![Choice::new(&current, t!("model.current"))], Vec::new());
    for ListedProvider { name, models, .. } in providers.iter().filter(|provider| provider.problem.is_none()) {
        choices.extend(
            models.iter().filter(|model| model.name != current && config.permits_model(&model.name)).map(choice),
        );
        servers.push(Choice::new(format!("{name}/…"), t!("model.ask_server")).worth(format!("{name}/")));
    }
    choices.extend(servers.into_iter().filter(|_| chat.has_screen()));
    chat.pick(Picker::new(t!("model.title"), choices), on_pick);
    if !chat.has_screen() {
        return Ok(());
    }
    served(chat, current.split('/').next().unwrap_or_default(), |chat, choices| {
        let open = chat.picker.iter_mut().filter(|(picker, _)| picker.title == t!("model.title"));
        open.zip(choices).for_each(|((picker, _), choices)| picker.extend(choices));
        Ok(())
    })
}

fn on_pick(chat: &mut Chat, value: &str) -> Outcome {
    let Some(provider) = value.strip_suffix('/') else { return super::run(chat, "model", value) };
    chat.transcript.note(&t!("model.asking", provider = provider));
    served(chat, provider, |chat, choices| {
        chat.pick(Picker::new(t!("model.title"), choices?), on_pick);
        Ok(())
    })
}

fn served(chat: &mut Chat, provider: &str, then: fn(&mut Chat, Result<Vec<Choice>, String>) -> Outcome) -> Outcome {
    let (config, provider) = (chat.launch.load().map_err(told)?, provider.to_owned());
    chat.spawn_blocking(
        move || admin::models(config, Some(&provider)).map_err(told),
        move |chat, listed| {
            let choices = |listed: Vec<ListedProvider>| {
                let models = listed.iter().flat_map(|provider| &provider.models);
                models.filter(|model| chat.controls.config().permits_model(&model.name)).map(choice).collect()
            };
            let choices = listed.map(choices);
            then(chat, choices)
        },
    );
    Ok(())
}
