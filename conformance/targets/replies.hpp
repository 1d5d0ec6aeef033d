// Reading what a worker says, none of which can be trusted.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "adapters/flipfold_message.hpp"
#include "targets/target.hpp"

namespace flipfold::conformance {

using adapter::Message;

inline constexpr std::size_t max_reply_bytes = std::size_t{1} << 20;

/// Takes the first reply off `received`, if all of it is there. Throws InvalidArgument as soon as
/// what is there could not become one.
std::optional<Message> take_reply(std::string& received);

/// `limits` is added to each line of what it supports. Throws InvalidArgument.
Declaration read_hello(const Message& hello, const std::string& limits);

}  // namespace flipfold::conformance
