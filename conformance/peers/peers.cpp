#include "peers/peers.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "core/backend.hpp"
#include "core/checks.hpp"
#include "flipfold/cuda.hpp"

namespace flipfold::conformance {
namespace {

bool is_row_major(const Placement& placement, const Index& shape) {
  return !placement.strides || *placement.strides == row_major_strides(shape);
}

void* pointer_to(const AnyView& view) {
  return view.address().host != nullptr ? view.data() : cuda::pointer(view);
}

}  // namespace

std::vector<Peer> load_cuda_peers() {
  const auto path = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "cuda_peers.so";
  if (!std::filesystem::exists(path)) {
    throw Error(fmt::format("there is no {}, which nvcc builds", path.string()));
  }
  void* const module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const add = module == nullptr ? nullptr : dlsym(module, "flipfold_add_peers");
  if (add == nullptr) throw Error(dlerror());  // NOLINT(concurrency-mt-unsafe): it is per thread
  std::vector<Peer> peers;
  reinterpret_cast<decltype(&flipfold_add_peers)>(add)(&peers);
  return peers;
}

std::optional<RowsProblem> as_rows(const Case& c) {
  if (c.form > Form::in_place || c.range || c.init || element_count(c.shape) == 0 ||
      !is_row_major(c.source, c.shape) || !is_row_major(c.destination, destination_shape(c))) {
    return std::nullopt;
  }
  const int rank = static_cast<int>(c.shape.size());
  const detail::DimSet dims = detail::checked_dims("dims", reverse_options(c).dims, rank);
  RowsProblem problem{.recipe = "", .length = 1};
  for (int d = 0; d < rank; ++d) {
    const bool along = detail::contains(dims, d);
    if (!along && c.shape[d] > 1 && problem.length > 1) return std::nullopt;
    (along ? problem.length : problem.rows) *= c.shape[d];
  }
  problem.recipe = !c.op ? fmt::format("reverse {}", c.element.size)
                         : fmt::format("{} {} {}", name(*c.op), to_string(c.element),
                                       to_string(destination_element(c)));
  if (c.map != Map::identity) problem.recipe += fmt::format(" {}", name(c.map));
  return problem;
}

std::unique_ptr<PeerCall> prepare(const Peer& peer, const Case& c, const LoadedCase& loaded) {
  std::optional<RowsProblem> problem = as_rows(c);
  if (!problem) return nullptr;
  const std::string& id = loaded.source().address().backend->info().id;
  if (id.starts_with("cuda:")) problem->ordinal = std::stoi(id.substr(5));
  problem->source = pointer_to(loaded.source());
  problem->destination = pointer_to(loaded.destination());
  return peer.prepare(*problem);
}

Outcome PeerTarget::run(const Case& c, Memory& memory) {
  try {
    const LoadedCase loaded(device_, c, memory);
    const std::unique_ptr<PeerCall> call = prepare(peer_, c, loaded);
    call->run();
    call->deliver();
    loaded.download(memory);
    return {};
  } catch (const std::runtime_error& error) {
    return {Outcome::Status::failed, error.what()};
  }
}

}  // namespace flipfold::conformance
