#include "cases/memory.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "cases/values.hpp"
#include "core/axes.hpp"
#include "core/text.hpp"
#include "cpu/team.hpp"
#include "flipfold/device.hpp"

namespace flipfold::conformance {
namespace {

/// Wider than any vector or pack, and a multiple of every alignment.
constexpr std::int64_t guard_bytes = 256;

/// A case is held several times over: before, after, as expected and on the device.
void check_size(double bytes) {
  const double limit = static_cast<double>(physical_memory()) / 4;
  if (bytes > limit) {
    detail::refuse(
        fmt::format("case needs arrays of {:.3g} bytes, but the limit is {:.3g}, a quarter of "
                    "this machine's memory",
                    bytes, limit));
  }
}

/// Returns the view, and grows its buffer's size to hold it.
Place place(std::array<std::int64_t, 2>& sizes, int buffer, Element element, const Index& shape,
            const Placement& placement, std::int64_t guard) {
  const auto size = static_cast<double>(element.size);
  double dense = size;
  for (const std::int64_t extent : shape) dense *= std::max(1.0, static_cast<double>(extent));
  check_size(dense);

  Place view{buffer, 0, element, shape, placement.strides.value_or(row_major_strides(shape))};
  const bool empty = element_count(shape) == 0;
  double below = 0;  // Exact for every size that passes the check.
  double span = empty ? 0 : size;
  for (std::size_t d = 0; d < shape.size() && !empty; ++d) {
    const double reach =
        static_cast<double>(view.strides[d]) * static_cast<double>(shape[d] - 1) * size;
    below -= std::min(reach, 0.0);
    span += std::abs(reach);
  }
  const double start = static_cast<double>(guard) + static_cast<double>(placement.offset) * size;
  check_size(start + span);
  view.first = static_cast<std::int64_t>(start + below);
  sizes[buffer] = std::max(sizes[buffer], static_cast<std::int64_t>(start + span) + guard);
  return view;
}

/// Calls `fill(first, last)` for shares of `count` items, on several threads if there are many.
void in_shares(std::int64_t count, const auto& fill) {
  using detail::cpu::share_start;
  const detail::cpu::Team team({}, 1 + (count >> 22));
  team.run([&](int member) {
    fill(share_start(count, team.size(), member), share_start(count, team.size(), member + 1));
  });
}

Block noise(std::int64_t size, std::uint64_t seed) {
  Block bytes(size);
  const std::int64_t words = size / 8;
  in_shares(words, [&](std::int64_t first, std::int64_t last) {
    draw_elements(bytes.data(), DType::i64, Values::random, seed, first, last);
  });
  const std::uint64_t last = random_word(seed, words);
  std::memcpy(bytes.data() + 8 * words, &last, bytes.size() % 8);
  return bytes;
}

/// The view's bytes and positions, or nothing if its elements might share memory.
std::optional<detail::Axes> in_memory_order(const Place& place) {
  if (place.shape.size() > max_rank || element_count(place.shape) == 0) return std::nullopt;
  const Index positions = row_major_strides(place.shape);
  detail::Axes axes;
  for (std::size_t d = 0; d < place.shape.size(); ++d) {
    if (place.shape[d] > 1)
      axes.push_back({place.shape[d], place.strides[d] * place.element.size, positions[d]});
  }
  sort_axes(axes, [](const detail::Axis& axis) { return std::abs(axis.in); });
  std::int64_t inner_bytes = place.element.size;
  for (int d = axes.size() - 1; d >= 0; --d) {
    if (std::abs(axes[d].in) < inner_bytes) return std::nullopt;
    inner_bytes += std::abs(axes[d].in) * (axes[d].extent - 1);
  }
  return axes;
}

void draw_source(Memory& memory, const Case& c) {
  const Place& source = memory.source;
  if (!c.source.strides) {
    return in_shares(element_count(c.shape), [&](std::int64_t first, std::int64_t last) {
      draw_elements(memory.at(source, source.first), c.element, c.values, c.seed, first, last);
    });
  }
  const auto draw = [&](std::int64_t position, std::int64_t byte) {
    draw_element(memory.at(source, byte), c.element, c.values, c.seed, position);
  };
  const std::optional<detail::Axes> axes = in_memory_order(source);
  if (!axes) return source.for_each(draw);  // Of elements that share memory, the last counts.
  in_shares(element_count(c.shape), [&](std::int64_t first, std::int64_t last) {
    for (detail::Odometer at(*axes, first); first < last; ++first, at.advance())
      draw(at.out(), source.first + at.in());
  });
}

void repeat_data(Memory& memory, const Case& c) {
  const Place& source = memory.source;
  std::vector<Bytes> data;
  data.reserve(c.data.size());
  for (const std::string& literal : c.data) {
    data.push_back(parse_literal("data", literal, c.element));
  }
  // Dense data that repeats is written once, and then doubled.
  const bool doubles = !c.source.strides;
  const std::int64_t count = element_count(c.shape);
  const std::int64_t period = std::min(count, std::ssize(data));
  (doubles ? Place{source.buffer, source.first, c.element, {period}, {1}} : source)
      .for_each([&](std::int64_t position, std::int64_t byte) {
        const Bytes& element = data[position % data.size()];
        std::copy(element.begin(), element.end(), memory.at(source, byte));
      });
  for (std::int64_t done = period; doubles && done < count; done *= 2) {
    std::byte* const first = memory.at(source, source.first);
    std::memcpy(first + done * c.element.size, first,
                std::min(done, count - done) * c.element.size);
  }
}

void fill_source(Memory& memory, const Case& c) {
  const Place& source = memory.source;
  c.data.empty() ? draw_source(memory, c) : repeat_data(memory, c);
  for (const Plant& plant : c.plants) {
    const Bytes element = parse_literal("plant", plant.literal, c.element);
    std::copy(element.begin(), element.end(), memory.at(source, source.locate(plant.position)));
  }
}

}  // namespace

std::int64_t physical_memory() {
  return std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
}

Block::Block(std::int64_t size)
    : array_(Device::cpu().allocate<std::byte>({size})), data_(array_.data()) {}

Block::Block(const Block& other) : Block(other.array_.size()) {
  std::memcpy(data_, other.data_, size());
}

bool Block::operator==(const Block& other) const {
  return size() == other.size() && std::memcmp(data_, other.data_, size()) == 0;
}

std::int64_t Place::locate(std::int64_t position) const {
  std::int64_t offset = 0;
  for (std::size_t d = shape.size(); d-- > 1; position /= shape[d]) {
    offset += position % shape[d] * strides[d];
  }
  return first + (shape.empty() ? 0 : offset + position * strides[0]) * element.size;
}

std::string Place::index_of(std::int64_t position) const {
  Index index(shape.size());
  for (std::size_t d = shape.size(); d-- > 0; position /= shape[d]) index[d] = position % shape[d];
  return fmt::format("[{}]", fmt::join(index, ","));
}

Index row_major_strides(const Index& shape) {
  Index strides(shape.size(), 1);
  for (std::size_t d = shape.size(); d-- > 1;) {
    strides[d - 1] = strides[d] * std::max<std::int64_t>(shape[d], 1);
  }
  return strides;
}

Memory make_memory(const Case& c) {
  const std::int64_t guard = c.tight ? 0 : guard_bytes;
  Memory memory;
  std::array<std::int64_t, 2> sizes{};
  memory.source = place(sizes, 0, c.element, c.shape, c.source, guard);
  memory.destination = c.form == Form::in_place
                           ? memory.source
                           : place(sizes, c.form == Form::shared ? 0 : 1, destination_element(c),
                                   destination_shape(c), c.destination, guard);
  memory.buffers = {noise(sizes[0], ~c.seed), noise(sizes[1], ~c.seed - 1)};
  fill_source(memory, c);
  return memory;
}

}  // namespace flipfold::conformance
