#pragma once

#include <memory>

#include "cluster/gateway/monitor.h"
#include "router/backend.h"

namespace mayfly::cluster {

// The backend of one event loop of a gateway. Make it before the loop runs, and destroy it before
// the loop and the monitor.
std::unique_ptr<router::Backend> make_backend(const Monitor& monitor, net::Loop& loop,
                                              router::QueueListener on_queue_changed);

}  // namespace mayfly::cluster
