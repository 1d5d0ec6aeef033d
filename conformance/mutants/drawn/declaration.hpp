// The `supports` lines of the mutant, which its twin shares.
#pragma once

#include <string>
#include <vector>

#include "draw.hpp"

namespace flipfold::drawn {

/// One operator and type, with what the witness needs and a random part of the rest.
std::vector<std::string> narrow_declaration(const Draw& draw);
std::vector<std::string> library_declaration(const Draw& draw);

}  // namespace flipfold::drawn
