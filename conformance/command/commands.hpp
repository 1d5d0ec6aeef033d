// The subcommands. Each returns its exit status, or throws for bad input. Options arrive as text,
// so that a bad value gets the same message here as in a case line.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace flipfold::conformance {

inline constexpr int exit_success = 0;
inline constexpr int exit_nonconforming = 1;
inline constexpr int exit_bad_input = 2;

using Given = std::optional<std::string>;

/// What `reverse` and `reduce` take.
struct ArrayArguments {
  std::string op;
  std::string input;
  Given output;
  Given dims;
  Given range;
  bool keepdims = false;
  Given map;
  Given init;
  Given dtype;
  std::string device = "cpu";
  Given items_per_thread;
  Given block_size;
  Given threads;
  bool explain = false;
};

/// What `conform`, `replay` and `parity` take.
struct SuiteArguments {
  std::vector<std::string> targets;
  std::vector<std::string> filters;
  std::vector<std::string> cases;
  Given cases_file;
  std::string seed = "0";
  Given json;
  Given time_limit;
  bool sweep = false;
};

int run_devices();
int run_reverse(const ArrayArguments& arguments);
int run_reduce(const ArrayArguments& arguments);
int run_conform(const SuiteArguments& arguments);
int run_replay(const SuiteArguments& arguments);
int run_parity(const SuiteArguments& arguments);

}  // namespace flipfold::conformance
