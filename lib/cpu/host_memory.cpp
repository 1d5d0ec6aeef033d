#include "cpu/host_memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <utility>

#include "core/text.hpp"

namespace flipfold::detail::cpu {
namespace {

constexpr std::int64_t huge_page = std::int64_t{2} << 20;

std::unique_ptr<HostBuffer>& spare_scratch() {
  thread_local std::unique_ptr<HostBuffer> spare;
  return spare;
}

}  // namespace

HostBuffer::HostBuffer(std::int64_t bytes) {
  const bool large = bytes >= 2 * huge_page;
  const auto length = static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1));
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : cache_line, length) != 0) {
    throw OutOfMemory(concat("the host has no room for ", bytes, " bytes"));
  }
#ifdef MADV_HUGEPAGE
  if (large) madvise(memory, length, MADV_HUGEPAGE);  // Advice: a refusal costs only speed.
#endif
  host = static_cast<std::byte*>(memory);
  size = bytes;
}

HostBuffer::~HostBuffer() { std::free(host); }

Scratch::Scratch(std::int64_t bytes) : buffer_(std::move(spare_scratch())) {
  if (buffer_ == nullptr || buffer_->size < bytes) buffer_ = std::make_unique<HostBuffer>(bytes);
}

Scratch::~Scratch() { spare_scratch() = std::move(buffer_); }

}  // namespace flipfold::detail::cpu
