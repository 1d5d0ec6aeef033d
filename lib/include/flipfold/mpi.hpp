// Exact sums over the ranks of an MPI communicator. The library itself needs no MPI: only a program
// that includes this does. docs/partial-sums.md is the manual.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "flipfold/error.hpp"
#include "flipfold/partial_sum.hpp"

namespace flipfold {
namespace detail::mpi {

/// For a communicator whose errors return. By default MPI ends the program instead.
inline void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(std::string("MPI failed: ") + text.data());
}

inline void allreduce(std::span<std::int64_t> values, MPI_Op op, MPI_Comm communicator) {
  constexpr std::size_t most = std::size_t{1} << 27;  // MPI counts in an int.
  for (std::size_t done = 0; done < values.size(); done += most) {
    const auto count = static_cast<int>(std::min(most, values.size() - done));
    check(MPI_Allreduce(MPI_IN_PLACE, &values[done], count, MPI_INT64_T, op, communicator));
  }
}

/// Returns the places that any rank uses. Every rank throws if their types or shapes differ, or if
/// one has no `part`, since none must be left waiting for the others.
inline Range agree_on_places(const std::optional<PartialSum>& part, MPI_Comm communicator) {
  // The least of a number is the negated greatest of its negations.
  struct Extremes {
    std::int64_t most = INT64_MIN;
    std::int64_t negated_least = INT64_MIN;
  };
  enum Field : std::uint8_t { places, failed, type, rank, extents };
  std::array<Extremes, extents + max_rank> fields;
  const auto set = [&](int field, std::int64_t value) { fields[field] = {value, -value}; };
  set(failed, part ? 0 : 1);
  if (part) {
    if (const Range used = part->places_in_use(); used.stop != 0)
      fields[places] = {used.stop, -used.start};
    set(type, static_cast<std::int64_t>(part->dtype()));
    set(rank, part->shape().size());
    for (int d = 0; d < part->shape().size(); ++d) set(extents + d, part->shape()[d]);
  }
  check(MPI_Allreduce(MPI_IN_PLACE, fields.data(), 2 * static_cast<int>(fields.size()), MPI_INT64_T,
                      MPI_MAX, communicator));

  if (!part) return {0, 0};
  if (fields[failed].most != 0) throw Error("another rank could not add its array");
  for (int field = type; field < extents + part->shape().size(); ++field) {
    if (fields[field].most == -fields[field].negated_least) continue;
    throw InvalidArgument(
        field == type
            ? "type differs among the ranks; this one's is " + std::string(name(part->dtype()))
            : "shape differs among the ranks; this one's is " + to_string(part->shape()));
  }
  const Extremes& used = fields[places];
  return used.most < 0 ? Range(0, 0) : Range(-used.negated_least, used.most);
}

}  // namespace detail::mpi

/// Merges every rank's part, and gives each rank the whole. The parts have one type and shape.
/// After a small exchange that checks this, it is one `MPI_SUM` of the limbs that any rank uses.
[[nodiscard]] inline PartialSum allreduce_sum(const PartialSum& part, MPI_Comm communicator) {
  int ranks = 0;
  detail::mpi::check(MPI_Comm_size(communicator, &ranks));
  if (ranks > PartialSum::max_addends) {
    throw Unsupported("communicator has " + std::to_string(ranks) + " ranks, but the limit is " +
                      std::to_string(PartialSum::max_addends));
  }
  const Range places = detail::mpi::agree_on_places(part, communicator);
  std::vector<std::int64_t> limbs = part.limbs(places);
  detail::mpi::allreduce(limbs, MPI_SUM, communicator);
  return part.with_limbs(limbs, places);
}

/// The exact sum of every rank's share, which may be empty, along `options.dims`. Each rank gets
/// the same bits, as an array on the host. Only rank 0's `init` is added. If one rank's arguments
/// are refused, every rank throws.
template <Input Source>
[[nodiscard]] auto allreduce_sum(const Source& share, MPI_Comm communicator,
                                 ReduceOptions options = {}) {
  int rank = 0;
  detail::mpi::check(MPI_Comm_rank(communicator, &rank));
  if (rank != 0) options.init.reset();
  std::optional<PartialSum> part;
  try {
    part = partial_sum(share, options);
  } catch (const std::exception&) {
    detail::mpi::agree_on_places(std::nullopt, communicator);
    throw;
  }
  const PartialSum whole = allreduce_sum(*part, communicator);
  if constexpr (std::is_void_v<ElementOf<Source>>) {
    return whole.value();
  } else {
    return whole.template value<std::remove_const_t<ElementOf<Source>>>();
  }
}

}  // namespace flipfold
