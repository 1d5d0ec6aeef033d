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
inline constexpr int exit_interrupted = 130;

using Given = std::optional<std::string>;

/// What the commands on a .npy file take.
struct ArrayArguments {
  std::string op;
  std::string input;
  Given output;
  Given dims;
  Given range;
  Given turns;
  bool keepdims = false;
  Given map;
  Given init;
  Given dtype;
  bool exact = false;
  Given correction;
  bool skip_nan = false;
  bool batch_invariant = false;
  Given where;
  Given weights;
  Given segments;
  Given indices;
  std::string device = "cpu";
  Given items_per_thread;
  Given block_size;
  Given threads;
  bool explain = false;
};

/// What `conform`, `merge`, `replay`, `probe` and `parity` take.
struct SuiteArguments {
  std::vector<std::string> targets;
  bool peers = false;
  bool only = false;
  Given machine;
  Given case_timeout;
  Given compile_timeout;
  Given build_options;
  bool oclgrind = false;

  std::vector<std::string> filters;
  std::vector<std::string> ops;
  std::vector<std::string> types;
  Given shard;
  Given seed;
  bool quick = false;
  bool thorough = false;
  Given effort;
  Given jobs;
  Given time_limit;
  Given hunt;
  bool fail_fast = false;

  std::vector<std::string> cases;
  std::vector<std::string> earlier_cases;
  std::vector<std::string> case_files;
  Given random;
  bool cached = false;
  bool turning = false;
  Given rounds;
  bool sweep = false;
  bool batch_only = false;

  std::vector<std::string> result_files;
  Given expect;
  Given record;
  Given json;
  Given junit;
  Given save;
  Given emit;
  Given show;
};

struct TuneArguments {
  std::string device;
  std::string output;
  Given case_file;
};

struct ReportArguments {
  std::vector<std::string> result_files;
  std::vector<std::string> outputs;
  Given subject;
  Given versus;
  bool column_major = false;
  bool summary = false;
  std::vector<std::string> baselines;
  Given fail_on;
};

int run_devices();
int run_targets();
int run_peers();
int run_reverse(const ArrayArguments& arguments);
int run_rot90(const ArrayArguments& arguments);
int run_transpose(const ArrayArguments& arguments);
int run_reduce(const ArrayArguments& arguments);
int run_conform(const SuiteArguments& arguments);
int run_merge(const SuiteArguments& arguments);
int run_replay(const SuiteArguments& arguments);
int run_probe(const SuiteArguments& arguments);
int run_parity(const SuiteArguments& arguments);
int run_tune(const TuneArguments& arguments, const SuiteArguments& suite);
int run_report(const ReportArguments& arguments);

}  // namespace flipfold::conformance
