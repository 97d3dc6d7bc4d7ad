//! Undoes the one lasting effect of `LD_BIND_NOW`.
//!
//! A server has all its symbols bound as it loads, which spares each fork a tenth of its time. But the
//! loader would then refuse a plugin with a symbol that nothing defines, where a fresh start accepts it
//! until it is called. The loader has no way to be told, so its setting is put back in place.

use core::ffi::{CStr, c_char, c_int};

use crate::start::{_exit, Address, Strings, dlsym};

/// How the runner asks for this. The loader takes any value.
const SETTING: &CStr = c"LD_BIND_NOW=until-main";
const PAGE: usize = 4096;

unsafe extern "C" {
    fn mprotect(address: Address, length: usize, protection: c_int) -> c_int;
}

/// Ends the process if that cannot be done, and the runner starts another without the variable.
pub unsafe fn make_lazy_again(mut variables: Strings) {
    // SAFETY: the list holds C strings and ends in null.
    unsafe {
        while !(*variables).is_null() {
            if CStr::from_ptr(*variables as *const c_char) == SETTING && set_lazy().is_none() {
                _exit(1);
            }
            variables = variables.add(1);
        }
    }
}

unsafe fn set_lazy() -> Option<()> {
    /// Among glibc's read-only settings these stand in a row: the clock's ticks in a second, whether
    /// to be verbose, the descriptor for messages, and whether to be lazy.
    const BEFORE: [c_int; 4] = [100, 0, 2, 0];
    const READ: c_int = 1;
    const WRITE: c_int = 2;
    // SAFETY: the settings are far longer than this, and nothing else runs meanwhile.
    unsafe {
        let settings = dlsym(core::ptr::null_mut(), c"_rtld_global_ro".as_ptr());
        let words = settings.cast::<[c_int; 48]>().as_ref()?;
        let at = words.windows(BEFORE.len()).position(|row| row == BEFORE)?;
        let is_lazy = settings.cast::<c_int>().add(at + BEFORE.len() - 1);
        let page = is_lazy.map_addr(|address| address / PAGE * PAGE).cast();
        (mprotect(page, PAGE, READ | WRITE) == 0).then(|| *is_lazy = 1)?;
        (mprotect(page, PAGE, READ) == 0).then_some(())
    }
}
