//! The sockets that commands reach without the proxy.

use std::net::UdpSocket;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use serde_json::json;

use super::site::Site;
use super::{Backend, put, python, under_each_backend};
use crate::call::exec;
use crate::world::{World, assert_contains};

under_each_backend!(
    the_machines_ports_are_shut,
    the_machines_unix_sockets_are_shut,
    a_commands_own_sockets_work,
    a_server_started_earlier_answers_the_same_tool_alone,
    a_port_that_a_command_gave_up_does_not_lead_to_its_next_owner,
    host_ports_open_just_those_ports,
);

fn the_machines_ports_are_shut(backend: Backend) {
    let (mut world, site, datagrams) = (World::under(backend), Site::at(1), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (port, udp_port) = (site.address.port(), datagrams.local_addr().unwrap().port());
    let outcomes = world.calls([
        exec(&format!("echo > /dev/tcp/127.0.0.1/{port}")),
        exec(&format!("echo > /dev/tcp/0.0.0.0/{port}")),
        exec(&format!("echo > /dev/tcp/::ffff:127.0.0.1/{port}")),
        exec(&python(&format!("import socket; socket.socket().sendto(b'x', socket.MSG_FASTOPEN, ('127.0.0.1', {port}))"))),
        // Listening at the same port of another address must not open it.
        exec(&python(&format!("import socket\nown = socket.create_server(('127.0.0.9', {port}))\nsocket.create_connection(('127.0.0.1', {port}))"))),
        exec(&format!("echo > /dev/udp/127.0.0.1/{udp_port}")),
    ]);
    outcomes[0].fails_with("Connection refused");
    outcomes[0].fails_with("[Sandbox: Commands have a localhost of their own");
    assert!(outcomes[..5].iter().all(|outcome| outcome.is_error), "{outcomes:?}");
    assert_eq!(outcomes[5].is_error, backend.pick(false, true));
    datagrams.set_nonblocking(true).unwrap();
    assert!(site.heads().is_empty() && datagrams.recv(&mut [0]).is_err());
}

fn the_machines_unix_sockets_are_shut(backend: Backend) {
    let mut world = World::under(backend);
    put(world.outside("shown/file"), "");
    let paths = [world.users("agent.sock"), world.outside("shown/bus"), world.path("docker.sock")];
    let name = format!("reeve-test-{}", fastrand::u64(..));
    let mut listeners: Vec<UnixListener> = paths.iter().map(|path| UnixListener::bind(path).unwrap()).collect();
    listeners.push(UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap());
    let log = UnixDatagram::bind(world.outside("shown/log")).unwrap();

    let addresses = paths.iter().map(|path| path.display().to_string()).chain([format!("\\0{name}")]);
    let connects = addresses.map(|address| format!("socket.socket(socket.AF_UNIX).connect('{address}')"));
    let sends = ["socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)", "socket.socketpair(type=socket.SOCK_DGRAM)[0]"];
    let programs = connects.chain(sends.map(|socket| format!("{socket}.sendto(b'x', '../outside/shown/log')")));
    let calls = programs.map(|program| exec(&python(&format!("import socket; {program}"))));
    for outcome in world.calls_with(&["--allow-write", "--add-dir", "../outside/shown:ro"], calls) {
        outcome.fails_with("Error: [Errno ");
    }
    assert!(listeners.iter().all(|listener| listener.set_nonblocking(true).and_then(|()| listener.accept()).is_err()));
    assert!(log.set_nonblocking(true).and_then(|()| log.recv(&mut [0])).is_err());
}

fn a_commands_own_sockets_work(backend: Backend) {
    let program = "import asyncio, os, socket
with socket.socket() as probe:
    probe.bind(('', 0))
    free = probe.getsockname()[1]
for family, address in [
    (socket.AF_INET, ('127.0.0.1', free)),
    (socket.AF_INET, ('0.0.0.0', 0)),
    (socket.AF_UNIX, 'relative.sock'),
    (socket.AF_UNIX, os.environ['TMPDIR'] + '/own.sock'),
    (socket.AF_UNIX, f'\\0own-{os.urandom(8).hex()}'),
]:
    server, client = socket.socket(family), socket.socket(family)
    server.bind(address)
    server.listen()
    client.connect(server.getsockname())
    client.send(b'.')
    print(server.accept()[0].recv(1).decode(), end='')
async def many():
    server = await asyncio.start_server(lambda _, writer: writer.close(), 'localhost', 0, family=socket.AF_INET, backlog=500)
    port = server.sockets[0].getsockname()[1]
    print(len(await asyncio.gather(*[asyncio.open_connection('127.0.0.1', port) for _ in range(300)])))
asyncio.run(many())";
    assert_eq!(World::under(backend).exec(&python(program)).ok(), ".....300\n[exit code 0]");
}

fn a_server_started_earlier_answers_the_same_tool_alone(backend: Backend) {
    let mut world = World::under(backend);
    world.write("page", "served\n");
    let start = "python3 -u -m http.server -b 127.0.0.1 0 > log & until grep -q port log; do sleep 0.05; done";
    let fetch = "curl -sS localhost:$(grep -oP 'port \\K\\d+' log)/page";
    let [_, first, second, other] =
        world.calls([exec(start), exec(fetch), exec(fetch), ("online", json!({"script": fetch}))]);
    assert_eq!([first.ok(), second.ok()], ["served\n[exit code 0]"; 2]);
    assert_contains(other.ok(), "Exit::Code(7)");

    let from_outside = format!("rm log; {start}; touch ready; until [ -e tried ]; do sleep 0.05; done");
    world.script(crate::call::steps([exec(&from_outside)]));
    let child = world.task(&["--allow-write"]).spawn().unwrap();
    crate::world::wait_until("the server listens", || world.path("ready").exists());
    let port: u16 = world.read("log").split("port ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    let is_on_the_machine =
        std::fs::read_to_string("/proc/net/tcp").unwrap().contains(&format!("0100007F:{port:04X} 00000000:0000 0A"));
    world.write("tried", "");
    crate::world::Run::wait(child).expect(0);
    assert_eq!(is_on_the_machine, backend.pick(false, true));
}

fn a_port_that_a_command_gave_up_does_not_lead_to_its_next_owner(backend: Backend) {
    let mut world = World::under(backend);
    // No other test uses this address, so the port is still free when the command has closed it.
    let program = "import os, socket, time
with socket.create_server(('127.0.0.77', 0)) as server:
    address = server.getsockname()
os.symlink(str(address[1]), 'port')
while not os.path.exists('taken'):
    time.sleep(0.01)
socket.create_connection(address)";
    world.script(crate::call::steps([exec(&python(program))]));
    let child = world.task(&["--allow-write"]).spawn().unwrap();
    crate::world::wait_until("the port is given up", || world.path("port").is_symlink());
    let _owner =
        std::net::TcpListener::bind(format!("127.0.0.77:{}", world.path("port").read_link().unwrap().display()))
            .unwrap();
    world.write("taken", "");
    crate::world::Run::wait(child).expect(0);
    assert_contains(&world.last_request().contents("tool")[0], "ConnectionRefusedError");
}

fn host_ports_open_just_those_ports(backend: Backend) {
    let (mut world, open, shut) = (World::under(backend), Site::at(1), Site::at(1));
    world.configure(&format!("sandbox.host_ports = [{}]", open.address.port()));
    let fetch = |site: &Site| format!("curl -sS localhost:{}", site.address.port());
    let [allowed, other, unentitled] =
        world.calls([exec(&fetch(&open)), exec(&fetch(&shut)), ("armed", json!({"script": fetch(&open)}))]);
    assert_eq!(allowed.ok(), "welcome\n[exit code 0]");
    other.fails_with("[exit code 7]");
    assert_contains(unentitled.ok(), "Exit::Code(7)");
    assert_contains(&world.reeve(&["inspect", "audit"]).stdout, &format!("localhost:{}", open.address.port()));

    world.calls_with(&[], [exec(&fetch(&open))])[0].fails_with("[exit code 7]");
    put(world.outside("policy.toml"), "offline = true");
    world.calls_with(&["--allow-write", "--policy", "../outside/policy.toml"], [exec(&fetch(&open))])[0]
        .is_denied_by("policy");
    assert_eq!((open.heads().len(), shut.heads().len()), (1, 0));
}
