#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace flipfold::detail {

/// FNV-1a, of 64 bits. It finds damage, and is no defence against a forger.
inline std::uint64_t checksum(std::span<const std::byte> bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : bytes)
    hash = (hash ^ std::to_integer<unsigned>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace flipfold::detail
