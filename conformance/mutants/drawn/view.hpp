// A call's source and destination, as one list of dims.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "draw.hpp"
#include "flipfold_adapter.hpp"

namespace flipfold::drawn {

using adapter::Integers;
using Call = adapter::HostAdapter::Call;

struct Dim {
  std::int64_t extent;
  std::int64_t in;  ///< Strides in bytes. `out` is 0 in a reduced dim.
  std::int64_t out;
  bool named;
};

struct View {
  std::byte* source;
  std::byte* destination;
  std::int64_t element_bytes;
  std::vector<Dim> dims;

  /// The product of the named extents, or else of the others.
  std::int64_t count(bool named) const;
  /// The offsets of the source's lowest byte, and of the one past its highest.
  std::pair<std::int64_t, std::int64_t> span() const;
  void flip_source(Dim& dim);
};

View view_of(const Call& call);

/// The call's options among `skip_nan`, `where`, `weights`, `segments` and `indices`.
std::vector<std::string_view> selection_options(const Call& call);

/// Whether the call goes to the kernel that has the fault.
bool reaches_fault(const Call& call, const Draw& draw);

/// The source's strides for each shape, as a cache of plans with too short a key has them.
using PlanCache = std::map<Integers, Integers>;

/// The view as a kernel with the fault sees it.
View faulty_view(const Call& call, const Draw& draw, PlanCache& cache);

}  // namespace flipfold::drawn
