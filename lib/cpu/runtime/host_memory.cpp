#include "cpu/runtime/host_memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <utility>

#include "core/text.hpp"

namespace flipfold::detail::cpu {
namespace {

constexpr std::int64_t huge_page = std::int64_t{2} << 20;

/// The calling thread's unused scratch. Null once the thread is ending, when a destructor of the
/// caller's may still make a call.
std::unique_ptr<HostBuffer>* spare_scratch() {
  thread_local bool ended = false;
  struct Spare {
    ~Spare() { ended = true; }
    std::unique_ptr<HostBuffer> buffer;
  };
  if (ended) return nullptr;
  thread_local Spare spare;
  return &spare.buffer;
}

}  // namespace

HostBuffer::HostBuffer(std::int64_t bytes) {
  size = bytes;
  if (bytes <= cache_line) {
    host = small_.data() + (-reinterpret_cast<std::intptr_t>(small_.data()) & (cache_line - 1));
    return;
  }
  const bool large = bytes >= 2 * huge_page;
  const auto length = static_cast<std::size_t>(bytes);
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : cache_line, length) != 0) {
    throw OutOfMemory(concat("the host has no room for ", bytes, " bytes"));
  }
#ifdef MADV_HUGEPAGE
  if (large) madvise(memory, length, MADV_HUGEPAGE);  // Advice: a refusal costs only speed.
#endif
  host = static_cast<std::byte*>(memory);
}

HostBuffer::~HostBuffer() {
  if (size > cache_line) std::free(host);
}

Scratch::Scratch(std::int64_t bytes) {
  if (auto* const spare = spare_scratch()) buffer_ = std::move(*spare);
  if (buffer_ == nullptr || buffer_->size < bytes) buffer_ = std::make_unique<HostBuffer>(bytes);
}

Scratch::~Scratch() {
  if (auto* const spare = spare_scratch()) *spare = std::move(buffer_);
}

}  // namespace flipfold::detail::cpu
