// The bytes of a case, before or after its call.
//
//   | guard | offset | elements and the gaps between them | guard |
//
// Everything that is not a source element holds noise, the destination included. So an output that
// is left unwritten, a read of a gap and a write outside the destination all show.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "cases/case.hpp"
#include "cases/literal.hpp"
#include "cases/runs.hpp"
#include "flipfold/array.hpp"

namespace flipfold::conformance {

/// In bytes.
std::int64_t physical_memory();

/// A view, as a place in a Memory.
struct Place {
  int buffer = 0;
  std::int64_t first = 0;  ///< The byte at which the element with index 0 starts.
  Element element = DType::f32;
  Index shape;
  Index strides;

  /// The byte at which the element at row-major `position` starts.
  std::int64_t locate(std::int64_t position) const;
  /// As in "[1,0]".
  std::string index_of(std::int64_t position) const;
  /// Its dims, less those of extent 1. Each stride's `in` is in this view's bytes.
  std::vector<StridedDim> strided_dims() const;

  /// With a stride of 0 along each dim of `wider` that it is repeated in.
  Place broadcast_to(const Index& wider) const;

  /// Calls `visit(position, byte)` for each element, in row-major order.
  void for_each(const auto& visit) const {
    const std::int64_t count = element_count(shape);
    const std::int64_t length = shape.empty() ? 1 : shape.back();
    const std::int64_t step = length > 1 ? strides.back() * element.size : 0;
    for (std::int64_t row = 0; row < count; row += length) {
      const std::int64_t start = locate(row);
      for (std::int64_t i = 0; i < length; ++i) visit(row + i, start + i * step);
    }
  }
};

/// Bytes that copy and compare at memory speed, which a std::vector of hundreds of MiB does not.
class Block {
 public:
  Block() : Block(0) {}
  explicit Block(std::int64_t size);
  /// Does not own them, though its copy does.
  explicit Block(std::span<std::byte> borrowed) : Block() { bytes_ = borrowed; }
  Block(const Block& other);
  Block(Block&&) noexcept = default;
  Block& operator=(const Block& other) { return *this = Block(other); }
  Block& operator=(Block&&) noexcept = default;
  ~Block() = default;

  std::byte* data() { return bytes_.data(); }
  const std::byte* data() const { return bytes_.data(); }
  const std::byte* begin() const { return data(); }
  const std::byte* end() const { return data() + size(); }
  std::size_t size() const { return bytes_.size(); }
  bool operator==(const Block& other) const;

 private:
  Array<std::byte> array_;
  std::span<std::byte> bytes_;
};

struct Memory {
  std::array<Block, 2> buffers;
  Place source;
  Place destination;  ///< For the allocating form, where a target copies the array that it returns.

  /// These follow the source in its buffer, and `indices` the destination in its own.
  std::optional<Place> where = {};
  std::optional<Place> weights = {};
  std::optional<Place> segments = {};
  std::optional<Place> indices = {};

  const Block& destination_buffer() const { return buffers[destination.buffer]; }

  std::byte* at(const Place& place, std::int64_t byte) {
    return buffers[place.buffer].data() + byte;
  }
  const std::byte* at(const Place& place, std::int64_t byte) const {
    return buffers[place.buffer].data() + byte;
  }
};

/// The options that are arrays, by name.
inline constexpr std::array<std::pair<const char*, std::optional<Place> Memory::*>, 4>
    option_arrays{{{"where", &Memory::where},
                   {"weights", &Memory::weights},
                   {"segments", &Memory::segments},
                   {"indices", &Memory::indices}}};

/// The same places in other buffers.
Memory with_buffers(const Memory& memory, std::array<Block, 2> buffers);

/// Throws InvalidArgument for a case that is too large for the machine's memory.
Memory make_memory(const Case& c);
/// The same, for a caller that sets every input's elements itself.
Memory make_unfilled_memory(const Case& c);

Index row_major_strides(const Index& shape);

}  // namespace flipfold::conformance
