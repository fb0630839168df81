//! What a binary that has glibc linked into it must do first.

use std::ffi::{c_char, c_int};

/// Has names looked up only in ways that are linked in. For any other in `nsswitch.conf`, glibc would load a module
/// that was built for the machine's own version of it, which can crash.
#[allow(unsafe_code)]
pub fn avoid_name_service_modules() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    if cfg!(target_feature = "crt-static") {
        for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
            // SAFETY: <nss.h> declares it so, and both strings end in NUL and are never freed.
            unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
        }
    }
}
