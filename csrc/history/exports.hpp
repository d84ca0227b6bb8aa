#pragma once

#include "history/meetings.hpp"
#include "history/ratings.hpp"

namespace fastrust::history {

template <class Bind>
void export_kernels(Bind bind) {
  bind("replay_ratings", &replay_ratings);
  bind("replay_contacts", &replay_contacts);
  bind("list_contacts", &list_contacts);
}

}  // namespace fastrust::history
