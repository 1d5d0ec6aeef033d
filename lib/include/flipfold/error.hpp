#pragma once

#include <stdexcept>

#include "flipfold/export.hpp"

namespace flipfold {

/// The base of every exception that flipfold throws.
class FLIPFOLD_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The call breaks a rule of the spec. The message names the argument, its value and what is
/// allowed, and nothing was written.
class FLIPFOLD_API InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// The call is valid, but needs something that this device lacks. Nothing was written.
class FLIPFOLD_API Unsupported : public Error {
 public:
  using Error::Error;
};

/// The device that was asked for is not there.
class FLIPFOLD_API DeviceNotFound : public Error {
 public:
  using Error::Error;
};

/// The host or the device has no room for an array or for scratch space.
class FLIPFOLD_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The driver failed to compile, launch or transfer.
class FLIPFOLD_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// The driver says that the device has failed for good. Its arrays can only be destroyed, and every
/// later call on it fails too. Other devices are not affected.
class FLIPFOLD_API DeviceLost : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace flipfold
