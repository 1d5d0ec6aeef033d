#include "command/sum_in_pieces.hpp"

#include <algorithm>
#include <map>

#include "cases/case.hpp"
#include "core/checks.hpp"
#include "flipfold/flipfold.hpp"

namespace flipfold::conformance {
namespace {

/// An output's partial sum takes several times the room of an element.
constexpr std::int64_t most_piece_outputs = std::int64_t{1} << 16;

/// The dims from the innermost in the file.
Index innermost_first(const NpyHeader& header) {
  Index order;
  for (int d = 0; d < header.shape.size(); ++d)
    order.push_back(header.fortran_order ? d : header.shape.size() - 1 - d);
  return order;
}

/// The shape of a piece, which is one stretch of the file: the inner dims whole, and a part of the
/// next.
Shape piece_shape(const NpyHeader& header, detail::DimSet reduced) {
  Shape shape = header.shape;
  std::int64_t elements = piece_bytes / header.element.size;
  std::int64_t outputs = most_piece_outputs;
  for (const std::int64_t dim : innermost_first(header)) {
    const int d = static_cast<int>(dim);
    const bool is_kept = !detail::contains(reduced, d);
    shape[d] = std::min({shape[d], elements, is_kept ? outputs : elements});
    elements = shape[d] < header.shape[d] ? 1 : elements / shape[d];
    if (is_kept) outputs /= shape[d];
  }
  return shape;
}

/// Moves to the next piece, along the dims of `order` from the first. False after the last.
bool advance(Index& corner, const Index& order, const Shape& piece, const Shape& whole) {
  for (const std::int64_t dim : order) {
    const int d = static_cast<int>(dim);
    corner[d] += piece[d];
    if (corner[d] < whole[d]) return true;
    corner[d] = 0;
  }
  return false;
}

}  // namespace

AnyArray sum_in_pieces(Op op, NpyReader& reader, const Device& device,
                       const ReduceOptions& options) {
  const NpyHeader& header = reader.header();
  const Layout whole = header.layout();
  const Layout result_as_asked = result_layout(op, whole, options);
  AnyArray result = Device::cpu().allocate(result_as_asked.element(), result_as_asked.shape());
  ReduceOptions of_piece = options;
  of_piece.keepdims = true;
  of_piece.dtype = result.dtype();
  const AnyView results = result.view().reinterpret(result_layout(op, whole, of_piece));
  const detail::DimSet reduced = detail::checked_dims("dims", options.dims, whole.rank());
  const Shape full = piece_shape(header, reduced);

  // Taking the reduced dims first leaves one partial sum open at a time.
  Index order;
  for (const bool goes_first : {true, false}) {
    for (const std::int64_t d : innermost_first(header)) {
      const bool is_reduced = detail::contains(reduced, static_cast<int>(d));
      if ((is_reduced || !reader.can_seek()) == goes_first) order.push_back(d);
    }
  }

  NpyFile piece{header, device.allocate<std::byte>({piece_bytes}), nullptr};
  std::map<const void*, PartialSum> open;  // By where their results go.
  Index corner(order.size(), 0);
  for (bool more = true; more; more = advance(corner, order, full, whole.shape())) {
    AnyView to = results;
    std::optional<AnyConstView> mask;
    if (const OptionalInput& where = options.where) {
      mask = where->restride(whole.shape(),
                             detail::broadcast_strides("where", where->layout(), whole.shape()));
    }
    std::int64_t first_byte = 0;
    bool is_first = true;
    bool is_last = true;
    for (int d = 0; d < whole.rank(); ++d) {
      const std::int64_t stop = std::min(corner[d] + full[d], whole.shape()[d]);
      piece.header.shape[d] = stop - corner[d];
      first_byte += corner[d] * whole.byte_strides()[d];
      if (mask) mask = mask->slice(d, corner[d], stop);
      if (detail::contains(reduced, d)) {
        is_first = is_first && corner[d] == 0;
        is_last = is_last && stop == whole.shape()[d];
      } else {
        to = to.slice(d, corner[d], stop);
      }
    }
    reader.read_part(piece, first_byte);
    piece.to_native_order();
    if (mask) of_piece.where = *mask;
    of_piece.init = is_first ? options.init : std::nullopt;
    if (is_first && is_last) {
      copy(to, reduce(op, piece.view(), of_piece));
      continue;
    }
    PartialSum& sum = open.try_emplace(to.data(), result.dtype(), to.shape()).first->second;
    sum.add(piece.view(), of_piece);
    if (!is_last) continue;
    copy(to, op == Op::mean ? sum.mean() : sum.value());
    open.erase(to.data());
  }
  return result;
}

}  // namespace flipfold::conformance
