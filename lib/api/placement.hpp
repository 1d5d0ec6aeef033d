// Which back end a call runs on: the one that holds its arrays.
#pragma once

#include <memory>

#include "core/backend.hpp"

namespace flipfold::detail {

const std::shared_ptr<Backend>& backend_of(const RawView& view);

/// Whether one back end can address both views.
bool same_device(const RawView& a, const RawView& b);

/// The source's back end. Refuses a destination that is somewhere else.
const std::shared_ptr<Backend>& common_backend(const RawView& destination, const RawView& source);

}  // namespace flipfold::detail
