//! Every call that differs between systems, and all the crate's `unsafe`.

mod allocator;

use std::fs::File;
use std::io;
use std::ops::Range;

pub use allocator::Allocator;
use memmap2::{Mmap, MmapOptions};

/// A block that is a whole number of these is aligned to them.
pub const HUGE_PAGE: usize = 2 << 20;

/// Starts to load `items[index]` into the cache. The index may be out of bounds.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let _address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, and SSE is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch is a hint that never faults.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _address, options(nostack, readonly));
    }
}

/// Runs `work`, which must be inlined, with the widest vectors that give the same results.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has just been found to have the instructions.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// Maps some bytes of a file for reading.
pub fn map(file: &File, range: Range<usize>) -> io::Result<Mmap> {
    // SAFETY: ngramx replaces files by renaming and never changes one in place.
    // Every read of the mapping is bounds-checked, whatever the bytes are.
    let map = unsafe { MmapOptions::new().offset(range.start as u64).len(range.len()).map(file) }?;
    // Only advice: lookups are random, so huge pages save most TLB misses.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

/// The number by which another process can be given the file, where there is one.
pub fn descriptor(_file: &File) -> Option<i32> {
    #[cfg(unix)]
    return Some(std::os::fd::AsRawFd::as_raw_fd(_file));
    #[cfg(not(unix))]
    return None;
}

/// An error's code, where that is a C `errno`.
pub fn errno(error: &io::Error) -> Option<i32> {
    error.raw_os_error().filter(|_| cfg!(unix))
}

/// Fills `bytes` from `offset`. Threads may share the file.
pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset);
    #[cfg(windows)]
    return repeat(bytes.len(), |done| {
        std::os::windows::fs::FileExt::seek_read(file, &mut bytes[done..], offset + done as u64)
    });
}

/// Writes all of `bytes` at `offset`. Threads may share the file.
pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::write_all_at(file, bytes, offset);
    #[cfg(windows)]
    return repeat(bytes.len(), |done| {
        std::os::windows::fs::FileExt::seek_write(file, &bytes[done..], offset + done as u64)
    });
}

#[cfg(windows)]
fn repeat(length: usize, mut step: impl FnMut(usize) -> io::Result<usize>) -> io::Result<()> {
    let mut done = 0;
    while done < length {
        match step(done)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            moved => done += moved,
        }
    }
    Ok(())
}

/// Sends written bytes on their way to the disk, so that the final sync has little to wait for.
pub fn start_writeback(_file: &File, _range: Range<u64>) {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open, and the call touches no memory of ours.
    unsafe {
        let (start, length) = (_range.start as i64, (_range.end - _range.start) as i64);
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(_file);
        libc::sync_file_range(descriptor, start, length, libc::SYNC_FILE_RANGE_WRITE);
    }
}

/// Frees the page cache of those bytes that have reached the disk.
pub fn evict(_file: &File, _range: Range<u64>) {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open, and the call touches no memory of ours.
    unsafe {
        let (start, length) = (_range.start as i64, (_range.end - _range.start) as i64);
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(_file);
        libc::posix_fadvise(descriptor, start, length, libc::POSIX_FADV_DONTNEED);
    }
}

/// The bytes that this process could still use, within its container's and its own limits.
pub fn available_memory() -> Option<u64> {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

    let mut system = System::new().ok()?;
    system.refresh_memory();
    let pid = sysinfo::get_current_pid().ok()?;
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        false,
        nothing.with_memory(),
    );
    let process = system.process(pid)?;
    // A group's page cache can be reclaimed, so only its resident memory is taken.
    let groups = [system.cgroup_limits(), process.cgroup_limits()];
    let in_groups = groups.into_iter().flatten().map(|g| g.total_memory.saturating_sub(g.rss));
    let addresses = address_limit().map(|limit| limit.saturating_sub(process.virtual_memory()));
    in_groups.chain(addresses).chain([system.available_memory()]).min()
}

fn address_limit() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(unix))]
    return None;
}
