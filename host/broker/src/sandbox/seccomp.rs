//! System call filters. They are assembled here since seccompiler has no action that hands a call
//! to a supervisor, and gives one filter only one action.
#![allow(unsafe_code)]

use std::io;
use std::mem::offset_of;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_long, seccomp_data};

/// `AUDIT_ARCH_*`. Each is 64-bit and little-endian, so an argument's low half comes first.
const ARCHITECTURE: u32 = 0xc000_0000
    | cfg_select! {
        target_arch = "x86_64" => libc::EM_X86_64,
        target_arch = "aarch64" => libc::EM_AARCH64,
        target_arch = "riscv64" => libc::EM_RISCV,
    } as u32;
/// x32 has the same calls under other numbers, from here up.
const FIRST_X32_CALL: u32 = 0x4000_0000;

pub struct Rule {
    call: c_long,
    /// An argument's index, a mask, and what the two must give.
    condition: Option<(usize, i32, i32)>,
    action: u32,
}

impl Rule {
    pub const fn fail(call: c_long, errno: i32) -> Self {
        Self { call, condition: None, action: libc::SECCOMP_RET_ERRNO | errno as u32 }
    }

    pub const fn supervise(call: c_long) -> Self {
        Self { call, condition: None, action: libc::SECCOMP_RET_USER_NOTIF }
    }

    pub const fn when(self, argument: usize, mask: i32, value: i32) -> Self {
        Self { condition: Some((argument, mask, value)), ..self }
    }
}

/// What neither namespaces nor Landlock confine.
const FOR_EVERY_BACKEND: [Rule; 5] = [
    // The kernel's keyrings hold tickets and tokens.
    Rule::fail(libc::SYS_keyctl, libc::ENOSYS),
    Rule::fail(libc::SYS_add_key, libc::ENOSYS),
    Rule::fail(libc::SYS_request_key, libc::ENOSYS),
    // It leads to a virtual machine's host.
    Rule::fail(libc::SYS_socket, libc::EAFNOSUPPORT).when(0, !0, libc::AF_VSOCK),
    // No filter sees what is done through a ring.
    Rule::fail(libc::SYS_io_uring_setup, libc::ENOSYS),
];

pub struct Filter(Vec<libc::sock_filter>);

impl Filter {
    /// The first rule that matches decides, and a call that none matches goes ahead.
    pub fn new(rules: &[Rule]) -> Self {
        let step = |code: u32, k: u32, jt, jf| libc::sock_filter { code: code as u16, jt, jf, k };
        let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
        let skip_unless = |value: u32, steps: u8| step(BPF_JMP | BPF_JEQ, value, 0, steps);
        let give = |action: u32| step(BPF_RET, action, 0, 0);
        let mut steps = vec![
            load(offset_of!(seccomp_data, arch)),
            skip_unless(ARCHITECTURE, 2),
            load(offset_of!(seccomp_data, nr)),
            step(BPF_JMP | BPF_JGE, FIRST_X32_CALL, 0, 1),
            give(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        ];
        for Rule { call, condition, action } in FOR_EVERY_BACKEND.iter().chain(rules) {
            match *condition {
                None => steps.extend([skip_unless(*call as u32, 1), give(*action)]),
                Some((argument, mask, value)) => steps.extend([
                    skip_unless(*call as u32, 5),
                    load(offset_of!(seccomp_data, args) + argument * size_of::<u64>()),
                    step(BPF_ALU | BPF_AND, mask as u32, 0, 0),
                    skip_unless(value as u32, 1),
                    give(*action),
                    load(offset_of!(seccomp_data, nr)),
                ]),
            }
        }
        steps.push(give(libc::SECCOMP_RET_ALLOW));
        Self(steps)
    }

    /// Binds this process and all that it starts. Allocates nothing.
    pub fn install(&self) -> io::Result<()> {
        self.install_with(0).map(drop)
    }

    /// The same, and gives the descriptor on which supervised calls arrive.
    pub fn install_supervised(&self) -> io::Result<OwnedFd> {
        // A call that a signal interrupted and restarted would be performed twice.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: with that flag the result is a new descriptor.
        self.install_with(flags).map(|listener| unsafe { OwnedFd::from_raw_fd(listener) })
    }

    fn install_with(&self, flags: libc::c_ulong) -> io::Result<RawFd> {
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_ptr().cast_mut() };
        // Older kernels would otherwise slow every build with a mitigation meant for JIT engines.
        let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: the kernel only reads the program, which outlives the call.
        match unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) } {
            -1 => Err(io::Error::last_os_error()),
            result => Ok(result as RawFd),
        }
    }
}
