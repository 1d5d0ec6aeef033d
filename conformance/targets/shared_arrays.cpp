#include "targets/shared_arrays.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace flipfold::conformance {
namespace {

/// Fresh pages cost more than the copy into them, so the file keeps this many between cases, and
/// all of them between timed ones.
constexpr std::int64_t most_kept_bytes = std::int64_t{1} << 30;

}  // namespace

SharedArrays::SharedArrays()
    : file_(memfd_create("flipfold-arrays", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  // A worker that shrank the file would crash this process, which has it mapped.
  if (fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0)
    throw_system_error("share a case's arrays");
}

SharedArrays::~SharedArrays() {
  if (mapping_ != nullptr) munmap(mapping_, size_);
}

std::array<std::int64_t, 3> SharedArrays::starts_of(const Memory& memory) {
  const auto pages = [](const Block& block) { return (std::ssize(block) + 4095) / 4096 * 4096; };
  return {0, pages(memory.buffers[0]), pages(memory.buffers[0]) + pages(memory.buffers[1])};
}

void SharedArrays::write(const Memory& memory, std::int64_t bytes_needed) {
  // One byte more, since nothing can map an empty file.
  const std::int64_t size = bytes_needed + 1;
  if (size > size_) {
    if (fallocate(file_.get(), 0, size_, size - size_) != 0)
      throw_system_error("share a case's arrays");
    void* const grown = mapping_ == nullptr ? mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                                   MAP_SHARED, file_.get(), 0)
                                            : mremap(mapping_, size_, size, MREMAP_MAYMOVE);
    if (grown == MAP_FAILED) throw_system_error("share a case's arrays");
    mapping_ = static_cast<std::byte*>(grown);
    size_ = size;
  }
  most_used_ = std::max(most_used_, size);
  for (std::size_t i = 0; i < memory.buffers.size(); ++i)
    std::copy(memory.buffers[i].begin(), memory.buffers[i].end(), mapping_ + starts_of(memory)[i]);
}

void SharedArrays::put(const Memory& memory) {
  const std::int64_t kept = std::max(most_kept_bytes, starts_of(memory)[2]);
  if (most_used_ > kept + 1) {
    fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kept, most_used_ - kept);
    most_used_ = kept;
  }
  write(memory, starts_of(memory)[2]);
}

Memory SharedArrays::borrow(const Memory& memory) {
  const auto block = [&](std::size_t i) {
    return Block(std::span(mapping_ + starts_of(memory)[i], memory.buffers[i].size()));
  };
  return with_buffers(memory, {block(0), block(1)});
}

void SharedArrays::stage(const Memory& memory) {
  write(memory, starts_of(memory)[2] + std::ssize(memory.destination_buffer()));
}

void SharedArrays::spoil_result(const Memory& memory) {
  std::memset(mapping_ + starts_of(memory)[2], 0xa5,
              std::min<std::size_t>(64, memory.destination_buffer().size()));
}

void SharedArrays::take_result(const Memory& memory, Block& result) const {
  std::copy_n(mapping_ + starts_of(memory)[2], result.size(), result.data());
}

}  // namespace flipfold::conformance
