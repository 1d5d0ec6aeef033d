// Reading the values that case lines and the command's options share. `what` names the value in
// the InvalidArgument that each of these throws.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cases/case.hpp"

namespace flipfold::conformance {

/// The pieces between any of `separators`, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Text from outside, fit for a one-line message: in quotes, escaped and cut short.
std::string quote(std::string_view text);

/// As one word of a command line.
std::string for_a_shell(std::string_view text);

/// The lines of a file that a person types, each with its number. A byte-order mark, any kind of
/// line end, blank lines, the space around a line and comments from "#" are left out.
std::vector<std::pair<int, std::string_view>> content_lines(std::string_view text);

std::int64_t parse_integer(std::string_view what, std::string_view text);
std::uint64_t parse_unsigned(std::string_view what, std::string_view text);
/// "0,-1", "(0, 1)" or "[]". "none" is the empty list.
Index parse_list(std::string_view what, std::string_view text);
/// "START:STOP".
Range parse_range(std::string_view what, std::string_view text);
double parse_real(std::string_view what, std::string_view text);
/// "-3", "0.5", "inf", "true" or "1+2j".
Scalar parse_scalar(std::string_view what, std::string_view text);

/// The place of `text` among `names`, in any case.
std::size_t parse_name(std::string_view what, std::string_view text,
                       std::span<const std::string_view> names);
Op parse_op(std::string_view what, std::string_view text);
/// Nothing for reverse.
std::optional<Op> parse_op_or_reverse(std::string_view what, std::string_view text);
Map parse_map(std::string_view what, std::string_view text);
/// Takes NumPy's names too.
DType parse_dtype(std::string_view what, std::string_view text);
/// A dtype, or "bytesN".
Element parse_element(std::string_view what, std::string_view text);

}  // namespace flipfold::conformance
