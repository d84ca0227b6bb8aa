#pragma once

#include "history/replay.hpp"

namespace fastrust::history {

template <class Bind>
void export_kernels(Bind bind) {
  bind("replay", &replay);
}

}  // namespace fastrust::history
