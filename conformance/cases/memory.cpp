#include "cases/memory.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "cases/rows.hpp"
#include "cases/values.hpp"
#include "core/text.hpp"
#include "cpu/runtime/team.hpp"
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

/// Calls `fill(first, last)` for shares of `count` items, on several threads if there are very
/// many.
void in_shares(std::int64_t count, const auto& fill) {
  using detail::cpu::share_start;
  const detail::cpu::Team team({}, 1 + (count >> 26));
  team.run([&](int member) {
    fill(share_start(count, team.size(), member), share_start(count, team.size(), member + 1));
  });
}

/// Fills at least the bytes from `first` to `last`. A byte's noise depends only on where it is.
void add_noise(Block& bytes, std::uint64_t seed, std::int64_t first, std::int64_t last) {
  const std::int64_t start = first / 8;
  const std::int64_t end = std::min(last + 7, std::ssize(bytes)) / 8;
  in_shares(end - start, [&](std::int64_t from, std::int64_t to) {
    draw_elements(bytes.data() + 8 * (start + from), DType::i64, Values::bits, seed, start + from,
                  {8, 0, 1}, to - from);
  });
  const std::uint64_t rest = random_word(seed, bytes.size() / 8);
  std::memcpy(bytes.data() + bytes.size() / 8 * 8, &rest, bytes.size() % 8);
}

/// Calls `write(offsets, stride, count)` for runs that cover the view. Of elements that share
/// memory, the last in row-major order counts.
void write_runs(const Place& view, const auto& write) {
  if (element_count(view.shape) == 0) return;
  Offsets start{view.first};
  std::vector<StridedDim> dims;
  for (const StridedDim& dim : view.strided_dims()) {
    if (dim.stride.in == 0) {
      start = start.plus(dim.stride, dim.extent - 1);
    } else {
      dims.push_back(dim);
    }
  }
  if (!are_distinct(dims, view.element.size))
    return for_each_offset(dims, start, [&](const Offsets& at) { write(at, Offsets{}, 1); });
  const Runs runs(dims);
  runs.for_each(
      start, [&](const Offsets& at, std::int64_t count) { write(at, runs.along.stride, count); });
}

/// Each of these writes the source of `c` at `source`.
void draw_source(Memory& memory, const Place& source, const Case& c) {
  const auto draw = [&](const Offsets& at, const Offsets& stride, std::int64_t count) {
    draw_elements(memory.at(source, at.in), c.element, c.values, c.seed, at.position, stride,
                  count);
  };
  if (c.source.strides) return write_runs(source, draw);
  const Offsets dense{c.element.size, 0, 1};
  in_shares(element_count(c.shape), [&](std::int64_t first, std::int64_t last) {
    draw(Offsets{source.first}.plus(dense, first), dense, last - first);
  });
}

void repeat_data(Memory& memory, const Place& source, const Case& c) {
  Bytes data;
  for (const std::string& literal : c.data) {
    const Bytes element = parse_literal("data", literal, c.element);
    data.insert(data.end(), element.begin(), element.end());
  }
  std::byte* const buffer = memory.at(source, 0);
  const std::int64_t period = std::ssize(c.data);
  if (c.run > 1) {
    return with_known_size(c.element.size, [&](auto size) {
      write_runs(source, [&](const Offsets& at, Offsets stride, std::int64_t count) {
        for (std::int64_t i = 0; i < count;) {
          const std::int64_t position = at.position + i * stride.position;
          const std::int64_t alike =
              (c.run - position % c.run - 1) / std::max<std::int64_t>(stride.position, 1) + 1;
          const std::byte* const element = data.data() + position / c.run % period * size;
          for (const std::int64_t end = i + std::min(alike, count - i); i < end; ++i)
            std::memcpy(buffer + at.in + i * stride.in, element, size);
        }
      });
    });
  }
  if (!c.source.strides) {
    // It is written once and doubled, up to a piece that stays in the cache.
    std::byte* const first = buffer + source.first;
    const std::int64_t bytes = element_count(c.shape) * c.element.size;
    std::int64_t done = std::min(bytes, std::ssize(data));
    if (done != 0) std::memcpy(first, data.data(), done);
    for (std::int64_t piece = done; done < bytes; done += piece) {
      if (done < 1 << 18) piece = done;
      std::memcpy(first + done, first, std::min(piece, bytes - done));
    }
    return;
  }
  with_known_size(c.element.size, [&, cycle = data.data()](auto size) {
    write_runs(source, [=](const Offsets& at, Offsets stride, std::int64_t count) {
      const std::int64_t step = stride.position % period;
      for (std::int64_t i = 0, next = at.position % period; i < count; ++i) {
        std::memcpy(buffer + at.in + i * stride.in, cycle + next * size, size);
        next += next + step < period ? step : step - period;
      }
    });
  });
}

void fill_source(Memory& memory, const Place& source, const Case& c) {
  if (c.rows && c.data.empty()) {
    fill_rows(memory, c, [&](std::int64_t row) { return draw_row(c, row); });
  } else {
    c.data.empty() ? draw_source(memory, source, c) : repeat_data(memory, source, c);
  }
  const std::int64_t count = element_count(c.shape);
  for (const Plant& plant : c.plants) {
    const Bytes element = parse_literal("plant", plant.literal, c.element);
    const std::int64_t step = plant.step == 0 ? count : std::min(plant.step, count);
    with_known_size(c.element.size, [&](auto size) {
      for (std::int64_t position = plant.position; position < count; position += step) {
        const std::int64_t byte =
            c.source.strides ? source.locate(position) : source.first + position * c.element.size;
        std::memcpy(memory.at(source, byte), element.data(), size);
      }
    });
  }
}

/// A dense or strided array after all that its buffer has so far.
Place place_after(std::array<std::int64_t, 2>& sizes, int buffer, const Case& c,
                  std::int64_t guard) {
  const std::int64_t start = (sizes[buffer] + 63) / 64 * 64;
  std::array<std::int64_t, 2> own{};
  Place view = place(own, buffer, c.element, c.shape, c.source, 0);
  view.first += start;
  sizes[buffer] = start + own[buffer] + guard;
  return view;
}

Case positions(Index shape) {
  Case c;
  c.element = DType::i64;
  c.shape = std::move(shape);
  return c;
}

bool broadcasts(const Index& shape, const Index& wider) {
  const auto fits = [](std::int64_t extent, std::int64_t to) {
    return extent == to || extent == 1;
  };
  return shape.size() <= wider.size() &&
         std::equal(shape.rbegin(), shape.rend(), wider.rbegin(), fits);
}

/// A drawn mask has only the bytes 0 and 1, which every library takes.
void fill_mask(Memory& memory, const Place& mask, const Case& c) {
  fill_source(memory, mask, c);
  if (!c.data.empty()) return;
  write_runs(mask,
             [bytes = memory.at(mask, 0)](const Offsets& at, Offsets stride, std::int64_t count) {
               for (std::int64_t i = 0; i < count; ++i) {
                 std::byte& byte = bytes[at.in + i * stride.in];
                 byte = byte == std::byte{0} ? byte : std::byte{1};
               }
             });
}

/// Sets each element of `view`, which has the source's shape, that `mask` leaves out.
void set_masked(Memory& memory, const Place& view, const Place& mask, const Bytes& element) {
  std::vector<StridedDim> dims(view.shape.size());
  for (std::size_t d = 0; d < dims.size(); ++d)
    dims[d] = {view.shape[d], {view.strides[d] * view.element.size, mask.strides[d]}};
  const Runs runs(dims);
  with_known_size(view.element.size, [&, bytes = memory.at(view, 0)](auto size) {
    runs.for_each({view.first, mask.first},
                  [&, stride = runs.along.stride](const Offsets& at, std::int64_t count) {
                    for (std::int64_t i = 0; i < count; ++i) {
                      if (bytes[at.out + i * stride.out] == std::byte{0})
                        std::memcpy(bytes + at.in + i * stride.in, element.data(), size);
                    }
                  });
  });
}

void fill_options(Memory& memory, const Case& c) {
  if (memory.where) fill_mask(memory, *memory.where, side_as_source(c, &Case::where));
  if (memory.weights) fill_source(memory, *memory.weights, side_as_source(c, &Case::weights));
  if (memory.segments) {
    const Index offsets = segment_offsets(c);
    std::memcpy(memory.at(*memory.segments, memory.segments->first), offsets.data(),
                offsets.size() * sizeof(std::int64_t));
  }
  if (!c.masked || !memory.where || !broadcasts(memory.where->shape, c.shape)) return;
  const Place mask = memory.where->broadcast_to(c.shape);
  const Bytes element = parse_literal("masked", *c.masked, c.element);
  set_masked(memory, memory.source, mask, element);
  if (memory.weights && memory.weights->shape == c.shape)
    set_masked(memory, *memory.weights, mask, element);
}

}  // namespace

std::int64_t physical_memory() {
  return std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
}

Block::Block(std::int64_t size)
    : array_(Device::cpu().allocate<std::byte>({size})), bytes_(array_.data(), size) {}

Block::Block(const Block& other) : Block(std::ssize(other)) {
  std::memcpy(data(), other.data(), size());
}

bool Block::operator==(const Block& other) const {
  return size() == other.size() && std::memcmp(data(), other.data(), size()) == 0;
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

std::vector<StridedDim> Place::strided_dims() const {
  const Index positions = row_major_strides(shape);
  std::vector<StridedDim> dims;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    if (shape[d] != 1) dims.push_back({shape[d], {strides[d] * element.size, 0, positions[d]}});
  }
  return dims;
}

Place Place::broadcast_to(const Index& wider) const {
  Place wide{buffer, first, element, wider, Index(wider.size(), 0)};
  for (std::size_t d = 0; d < shape.size(); ++d)
    wide.strides[wider.size() - shape.size() + d] = shape[d] == 1 ? 0 : strides[d];
  return wide;
}

Memory with_buffers(const Memory& memory, std::array<Block, 2> buffers) {
  return {std::move(buffers), memory.source,   memory.destination, memory.where,
          memory.weights,     memory.segments, memory.indices};
}

Index row_major_strides(const Index& shape) {
  Index strides(shape.size(), 1);
  for (std::size_t d = shape.size(); d-- > 1;) {
    strides[d - 1] = strides[d] * std::max<std::int64_t>(shape[d], 1);
  }
  return strides;
}

Memory make_unfilled_memory(const Case& c) {
  const std::int64_t guard = c.tight ? 0 : guard_bytes;
  Memory memory;
  std::array<std::int64_t, 2> sizes{};
  memory.source = place(sizes, 0, c.element, c.shape, c.source, guard);
  const std::int64_t source_end = sizes[0] - guard;
  memory.destination = c.form == Form::in_place
                           ? memory.source
                           : place(sizes, c.form == Form::shared ? 0 : 1, destination_element(c),
                                   destination_shape(c), c.destination, guard);
  if (c.where) memory.where = place_after(sizes, 0, side_as_source(c, &Case::where), guard);
  if (c.weights) memory.weights = place_after(sizes, 0, side_as_source(c, &Case::weights), guard);
  if (!c.segments.empty())
    memory.segments = place_after(sizes, 0, positions({offset_count(c)}), guard);
  if (c.indices) {
    memory.indices =
        place_after(sizes, memory.destination.buffer, positions(memory.destination.shape), guard);
  }
  memory.buffers = {Block(sizes[0]), Block(sizes[1])};
  // Elements that leave no gaps need no noise under them.
  const std::int64_t lowest = guard + c.source.offset * c.element.size;
  const std::int64_t bytes = element_count(c.shape) * c.element.size;
  const bool is_solid =
      source_end == lowest + bytes && are_distinct(memory.source.strided_dims(), c.element.size);
  add_noise(memory.buffers[0], ~c.seed, 0, lowest);
  add_noise(memory.buffers[0], ~c.seed, lowest + (is_solid ? bytes : 0), sizes[0]);
  add_noise(memory.buffers[1], ~c.seed - 1, 0, sizes[1]);
  return memory;
}

Memory make_memory(const Case& c) {
  Memory memory = make_unfilled_memory(c);
  fill_source(memory, memory.source, c);
  fill_options(memory, c);
  return memory;
}

}  // namespace flipfold::conformance
