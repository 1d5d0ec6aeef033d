// Which back end a call runs on: the one that holds its arrays.
#pragma once

#include "core/backend.hpp"

namespace flipfold::detail {

Backend& backend_of(const RawView& view);
/// Whether it is that of `Device::cpu()`.
bool is_cpu(const Backend& backend);

bool on_host(const RawView& view);
/// Whether one back end can address both views.
bool same_device(const RawView& a, const RawView& b);

/// Refuses a view that is not on the source's device.
void require_beside(std::string_view argument, const RawView& view, const RawView& source);

/// The source's back end. Refuses a destination that is somewhere else.
Backend& common_backend(const RawView& destination, const RawView& source);

/// Refuses a queue of another back end's kind.
Queue checked_queue(const Queue& queue, const Backend& backend);

}  // namespace flipfold::detail
