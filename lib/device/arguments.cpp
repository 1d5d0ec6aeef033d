#include "device/arguments.hpp"

#include <bit>
#include <cassert>
#include <cstring>
#include <vector>

#include "core/text.hpp"

namespace flipfold::detail::device {
namespace {

/// The `magic` of kernels/index.cl, for indices of `bits` bits.
std::uint64_t division_magic(std::uint64_t divisor, std::size_t bits) {
  if (divisor == 0) return 0;
  __extension__ using Wide = unsigned __int128;
  const Wide excess = std::bit_ceil(divisor) - divisor;
  return static_cast<std::uint64_t>((excess << bits) / divisor) + 1;
}

}  // namespace

void Arguments::append(std::int64_t value, std::size_t size) {
  assert(size_ + sizeof value <= capacity);
  std::memcpy(&bytes_[size_], &value, sizeof value);  // The next member overwrites the excess.
  size_ += size;
}

// Padding is written out as a member, because Mesa 22.3 leaves it out of a struct's size.
void Arguments::align(std::size_t alignment) {
  if (size_ % alignment == 0) return;
  members_.push_back({Entry::padding, 0, "i32", "padding"});
  append(0, 4);
}

void Arguments::add(const char* type, const char* name, std::size_t size, std::int64_t value) {
  align(size);
  members_.push_back({Entry::member, 0, type, name});
  append(value, size);
}

void Arguments::add_bytes(const char* name, const void* bytes, std::int64_t size) {
  align(8);
  const auto words = static_cast<int>(ceil_div(size, 8));
  members_.push_back({Entry::member, words, "u64", name});
  std::byte* const first = &bytes_[size_];
  for (int i = 0; i < words; ++i) append(0, 8);
  if (bytes != nullptr) std::memcpy(first, bytes, static_cast<std::size_t>(size));
}

void Arguments::add_divisor(const char* name, std::int64_t value) {
  add("Divisor", name, index_bytes_, value);
  append(static_cast<std::int64_t>(division_magic(value, 8 * index_bytes_)), index_bytes_);
}

void Arguments::add_small_divisor(const char* name, std::int64_t value) {
  add("SmallDivisor", name, 4, value);
  append(ceil_div(std::int64_t{1} << 31, value), 4);
}

void Arguments::begin_struct() {
  align(8);
  members_.push_back({Entry::begin, 0, nullptr, nullptr});
}

void Arguments::end_struct(const char* type, const char* name, int count) {
  align(8);
  members_.push_back({Entry::end, count, type, name});
}

std::string Arguments::declarations() const {
  std::string text;
  std::vector<std::string> open(1);  // The members so far of each struct that has not ended.
  const auto end = [&](const char* type) {
    text += concat("typedef struct {\n", open.back(), "} ", type, ";\n");
    open.pop_back();
  };
  for (int i = 0; i < members_.size(); ++i) {
    const auto& [entry, count, type, name] = members_[i];
    if (entry == Entry::begin) {
      open.emplace_back();
      continue;
    }
    if (entry == Entry::end) end(type);
    open.back() += concat("  ", type, " ", name, entry == Entry::padding ? concat("_", i) : "",
                          count != 0 ? concat("[", count, "]") : "", ";\n");
  }
  end("Arguments");
  return text;
}

}  // namespace flipfold::detail::device
