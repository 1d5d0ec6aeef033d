// libFuzzer's entry point, for the parser that $FLIPFOLD_FUZZ names. A parser may refuse its input
// with an InvalidArgument. What it takes, it must write out so that it reads back the same.
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "cases/case.hpp"
#include "files/npy_header.hpp"
#include "flipfold/error.hpp"
#include "targets/replies.hpp"

namespace flipfold::conformance {
namespace {

/// What `parse` gives, or nothing if it refuses.
auto unless_refused(const auto& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const InvalidArgument&) {
    return std::nullopt;
  }
}

void require_same(const std::string& first, const std::string& second) {
  if (first == second) return;
  std::cerr << first << "\nreads back as\n" << second << "\n";
  std::abort();
}

std::string rewritten_npy(const std::string& bytes) {
  std::size_t at = 0;
  const NpyHeader header = read_npy_header([&](std::size_t count) {
    std::string next = bytes.substr(at, count);
    at += next.size();
    return next;
  });
  header.data_bytes();
  return format_npy_header(header);
}

/// As a whole file, and as the text of a header, which a mutation can make longer or shorter.
void try_npy(const std::string& input) {
  std::string framed("\x93NUMPY\2\0", 8);
  for (int i = 0; i < 4; ++i) framed += static_cast<char>(input.size() >> (8 * i));
  for (const std::string& bytes : {input, framed + input}) {
    if (const auto once = unless_refused([&] { return rewritten_npy(bytes); }))
      require_same(*once, rewritten_npy(*once));
  }
}

void try_case(const std::string& input) {
  if (const auto once = unless_refused([&] { return to_string(parse_case(input)); }))
    require_same(*once, to_string(parse_case(*once)));
}

void try_protocol(const std::string& input) {
  std::string received = input;
  while (const auto reply =
             unless_refused([&] { return take_reply(received); }).value_or(std::nullopt)) {
    std::string again = reply->encode();
    require_same(reply->encode(), Message::take(again).value_or(Message()).encode());
    unless_refused([&] { return read_hello(*reply, ""); });
  }
}

}  // namespace
}  // namespace flipfold::conformance

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace suite = flipfold::conformance;
  static const char* const chosen = std::getenv("FLIPFOLD_FUZZ");  // NOLINT(concurrency-mt-unsafe)
  const std::string_view parser = chosen == nullptr ? "" : chosen;
  const std::string input(data, data + size);
  if (parser == "npy") {
    suite::try_npy(input);
  } else if (parser == "case") {
    suite::try_case(input);
  } else if (parser == "protocol") {
    suite::try_protocol(input);
  } else {
    std::cerr << "FLIPFOLD_FUZZ must be npy, case or protocol\n";
    std::abort();
  }
  return 0;
}
