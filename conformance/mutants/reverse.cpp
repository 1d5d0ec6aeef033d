#include <algorithm>
#include <bit>
#include <cstring>

#include "twin.hpp"

namespace flipfold::mutants {
namespace {

/// A part of a dim that is mirrored.
struct Span {
  std::int64_t start;
  std::int64_t stop;
};

std::int64_t mirrored(std::int64_t i, Span span) {
  return span.start <= i && i < span.stop ? span.start + span.stop - 1 - i : i;
}

template <class Word>
void copy_mirrored(const Call& call, const std::byte* from, const Fault& fault) {
  const std::vector<Dim> dims = read_dims(call, fault);
  std::vector<Span> spans;
  for (const Dim& dim : dims) {
    Span span{0, dim.named ? dim.extent : 0};
    if (dim.named && call.range) span = {(*call.range)[0], (*call.range)[1]};
    if (fault("range") && call.range && span.stop - span.start > 25 && span.stop < dim.extent)
      ++span.stop;
    spans.push_back(span);
  }
  const Span along = spans.empty() ? Span{0, 0} : spans.back();
  const Rows rows(dims, sizeof(Word), fault);
  const bool in_place = call.form == "inplace";
  const bool through_floats =
      fault("not-bitwise") && call.source.type == "f32" && rows.length() > 90;
  std::int64_t groups_left = fault("grid-limit") ? std::int64_t{65535} * 256 : INT64_MAX;

  for (std::int64_t row = 0; row < rows.count(); ++row) {
    std::int64_t source_row = 0;
    for (std::int64_t d = std::ssize(dims) - 2, inner = 1; d >= 0; inner *= dims[d--].extent) {
      source_row += mirrored(row / inner % dims[d].extent, spans[d]) * inner;
    }
    // In place, halves are swapped: the centre slice has no partner, and vectors may meet.
    const bool skipped = fault("middle") && in_place && rows.length() > 40 && rows.count() > 1 &&
                         source_row == row && spans[0].stop > 0;
    const std::int64_t crossed =
        fault("middle") && in_place && rows.count() == 1 && rows.length() > 48
            ? rows.length() % 32 / 24 * 4
            : 0;
    const std::byte* const in = rows.source(from + rows.start(source_row).first);
    std::byte* const out = call.destination.data<std::byte>() + rows.start(row).second;
    for (std::int64_t i = 0; i < rows.length() && !skipped && groups_left-- > 0; ++i) {
      if (std::abs(2 * i + 1 - rows.length()) < crossed) continue;
      Word word;
      std::memcpy(&word, in + rows.in(mirrored(i, along)), sizeof word);
      if constexpr (sizeof word == sizeof(float)) {
        if (through_floats) word = std::bit_cast<Word>(std::bit_cast<float>(word) + 0.0F);
      }
      std::memcpy(out + rows.out(i), &word, sizeof word);
    }
    if (fault("clobber") && rows.length() > 700 && rows.length() % 4 == 3)
      out[rows.out(rows.length())] ^= std::byte{1};
  }
}

}  // namespace

void reverse(const Call& call, const Fault& fault) {
  if (call.source.size() == 0) {
    if (fault("empty") && call.source.shape.size() > 1)
      throw std::runtime_error("a launch has no groups");
    return;
  }
  const std::byte* from = call.source.data<std::byte>();
  std::vector<std::byte> copy;
  if (call.source.buffer == call.destination.buffer &&
      !(fault("alias") && call.form == "shared" && call.source.size() > 300)) {
    std::int64_t end = call.source.offset + call.source.element_bytes;
    for (std::size_t d = 0; d < call.source.shape.size(); ++d) {
      end += std::max<std::int64_t>(
          0, (call.source.shape[d] - 1) * call.source.strides[d] * call.source.element_bytes);
    }
    copy.assign(call.source.buffer->get(), call.source.buffer->get() + end);
    from = copy.data() + call.source.offset;
  }
  switch (call.source.element_bytes) {
    case 1: return copy_mirrored<std::uint8_t>(call, from, fault);
    case 2: return copy_mirrored<std::uint16_t>(call, from, fault);
    case 4: return copy_mirrored<std::uint32_t>(call, from, fault);
    default: return copy_mirrored<std::uint64_t>(call, from, fault);
  }
}

}  // namespace flipfold::mutants
