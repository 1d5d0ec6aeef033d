// Which part of the space of cases a search draws from. The default is all that needs none of the
// features which a target must declare: exact sums, selections, users' operators and groups.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cases/case.hpp"

namespace flipfold::conformance {

enum class DimsChoice : std::uint8_t { any, listed, omitted, none };

/// Which collective the cases are for, if any.
enum class GroupChoice : std::uint8_t { none, any, over_group, joint };

struct Focus {
  /// An empty list stands for every member. No Op stands for reverse.
  std::vector<std::optional<Op>> ops = {};
  std::vector<Element> types = {};
  std::vector<Form> forms = {};
  /// If empty, whatever suits the operator, with some constant arrays that hide a few needles.
  std::vector<Values> values = {};
  DimsChoice dims = DimsChoice::any;
  int min_rank = 0;
  int max_rank = 6;
  std::int64_t max_elements = 20'000;

  /// How often a case has each feature, in percent, where its operator allows.
  int map = 30;
  int init = 30;
  int dtype = 25;
  int correction = 40;
  int range = 15;
  int strides = 55;
  int offset = 50;
  int knobs = 70;
  int empty = 3;
  int invalid = 0;
  bool twice = false;

  int where = 0;
  int skip_nan = 0;
  int weights = 0;
  int segments = 0;
  int indices = 0;
  bool exact = false;
  bool batch_invariant = false;
  std::vector<UserOperator> operators = {};  ///< Here, an empty list stands for none.
  GroupChoice group = GroupChoice::none;
};

}  // namespace flipfold::conformance
