#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "core/axes.hpp"

namespace flipfold::detail::device {

/// The largest state of a user's operator. Its `init` is an argument.
inline constexpr int max_total_bytes = 1024;

/// A kernel's `Arguments` struct, described once for both sides. Each `add` appends a member's
/// bytes, for the launch, and notes its type and name, for the kernel's text. Names are literals,
/// and nothing here allocates until `declarations` is called.
class Arguments {
 public:
  /// Enough for any rank.
  static constexpr std::size_t capacity = 8 * (32 + 4 * 2 * (max_rank + 2)) + max_total_bytes;

  explicit Arguments(bool wide_index = false) : index_bytes_(wide_index ? 8 : 4) {}

  void add_i64(const char* name, std::int64_t value) { add("i64", name, 8, value); }
  /// An array of `u64` that holds `size` bytes. They are zeros if `bytes` is null.
  void add_bytes(const char* name, const void* bytes, std::int64_t size);

  /// These two have the width of the launch's indices: see kernels/index.cl.
  void add_index(const char* name, std::int64_t value) { add("Index", name, index_bytes_, value); }
  void add_divisor(const char* name, std::int64_t value);

  /// These two are for numbers inside a tile, and have 32 bits.
  void add_i32(const char* name, std::int64_t value) { add("i32", name, 4, value); }
  void add_small_divisor(const char* name, std::int64_t value);

  /// A member of a new struct type, whose own members `add_members()` adds.
  void add_struct(const char* type, const char* name, const auto& add_members) {
    begin_struct();
    add_members();
    end_struct(type, name, 0);
  }

  /// An array of such structs, with `add_members(item)` for each item. There is at least one.
  void add_structs(const char* type, const char* name, const auto& items, const auto& add_members) {
    begin_struct();
    add_members(items[0]);
    end_struct(type, name, items.size());
    const int described = members_.size();
    for (int i = 1; i < items.size(); ++i) {
      add_members(items[i]);
      align(8);
      members_.truncate(described);
    }
  }

  /// Each axis has its extent, and only the strides that are named. A name may be null.
  template <class Axis>
  void add_axes(const char* type, const char* name, const Axes<Axis>& axes,
                std::initializer_list<std::pair<const char*, Stride<Axis>>> strides) {
    add_structs(type, name, axes, [&](const Axis& axis) {
      add_divisor("extent", axis.extent);
      for (const auto& [operand, stride] : strides) {
        if (operand != nullptr) add_index(operand, axis.*stride);
      }
    });
  }

  /// Call it after the last member.
  void finish() { align(8); }

  std::span<const std::byte> bytes() const { return {bytes_.data(), size_}; }
  /// The typedefs of `Arguments`, and of the structs in it.
  std::string declarations() const;

 private:
  /// A struct is a `begin`, its members, and an `end` that has its type and name.
  enum class Entry : std::uint8_t { member, padding, begin, end };
  struct Member {
    Entry entry;
    int count;  ///< 0 unless it is an array.
    const char* type;
    const char* name;
  };

  void add(const char* type, const char* name, std::size_t size, std::int64_t value);
  void append(std::int64_t value, std::size_t size);
  void align(std::size_t alignment);
  void begin_struct();
  void end_struct(const char* type, const char* name, int count);

  std::size_t index_bytes_;
  std::size_t size_ = 0;
  InlineVector<Member, 80> members_;
  std::array<std::byte, capacity> bytes_;
};

}  // namespace flipfold::detail::device
