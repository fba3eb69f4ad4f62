// bench-load run        runs the job that stdin holds as JSON, and prints its outcome as JSON
// bench-load cpu PID... prints the microseconds of CPU that they have used

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <iostream>
#include <iterator>

#include "connection.h"
#include "cpu_time.h"

namespace mayfly::bench {
namespace {

using Micros = std::chrono::duration<double, std::micro>;

Time now() { return std::chrono::steady_clock::now(); }

Time after(Time start, double seconds) {
  return start + std::chrono::duration_cast<Time::duration>(Micros(seconds * 1e6));
}

class Run {
 public:
  explicit Run(const Job& job) : job_(job), chooser_(job.data) {
    std::optional<transport::Trust> trust;
    if (!job.certificate.empty()) {
      trust = or_throw(transport::Trust::load(job.certificate, "127.0.0.1"));
    }
    while (connections_.size() < job.connections) {
      Connection& connection = connections_.emplace_back(job, chooser_, trust ? &*trust : nullptr);
      epoll_event event{EPOLLIN | EPOLLOUT | EPOLLET, {.ptr = &connection}};
      epoll_ctl(epoll_, EPOLL_CTL_ADD, connection.socket(), &event);
      idle_.push_back(&connection);
    }
  }

  void measure() {
    const auto cpu = job_.settle ? settled_cpu_time : cpu_time;
    const double cpu_before = cpu(job_.pids);
    server_cpu_ = own_cpu_time(job_.pids[0]);
    start_ = now();
    while (start_flights() || idle_.size() < connections_.size()) take_replies();
    const Micros elapsed = now() - start_;
    const double cpu_used = cpu(job_.pids) - cpu_before;

    std::ranges::sort(latencies_);
    std::cout << "{\"operations\":" << started_ << ",\"elapsed\":" << elapsed.count()
              << ",\"cpu\":" << cpu_used << ",\"p50\":" << percentile(0.5)
              << ",\"p99\":" << percentile(0.99) << ",\"p999\":" << percentile(0.999)
              << ",\"longest\":" << percentile(1) << ",\"busiest\":" << busiest_ << "}\n";
  }

 private:
  // Gives whether there will be more. At a fixed rate, a flight that finds no idle connection
  // keeps its intended time, so the delay that a slow server causes counts against it.
  bool start_flights() {
    while (started_ < job_.count) {
      const Time intended =
          job_.rate > 0 ? after(start_, static_cast<double>(started_) / job_.rate) : now();
      if (started_ > 0 && intended > after(start_, job_.seconds)) break;
      if (idle_.empty() || intended > now()) return true;
      const std::size_t operations = std::min(job_.pipeline, job_.count - started_);
      idle_.front()->start_flight(operations, intended);
      idle_.pop_front();
      started_ += operations;
    }
    return false;
  }

  void take_replies() {
    constexpr int kPatienceMs = 30'000;
    // Sleeping would miss the next intended time, and with no flight under way would never end.
    const bool spins = idle_.size() == connections_.size() ||
                       (job_.rate > 0 && now() < after(start_, job_.seconds));
    std::array<epoll_event, 64> events;
    const int ready = epoll_wait(epoll_, events.data(), events.size(), spins ? 0 : kPatienceMs);
    if (ready == 0 && !spins) throw std::runtime_error("the server stopped answering");
    for (int index = 0; index < ready; ++index) {
      auto* connection = static_cast<Connection*>(events[static_cast<std::size_t>(index)].data.ptr);
      if (!connection->advance()) continue;
      latencies_.push_back(Micros(now() - connection->intended_start()).count());
      if (job_.connections == 1) note_server_cpu(latencies_.back());
      idle_.push_back(connection);
      start_flights();
    }
  }

  // The most CPU that the server spent within one flight: a stall without the machine's own noise.
  void note_server_cpu(double latency) {
    const double before = std::exchange(server_cpu_, own_cpu_time(job_.pids[0]));
    busiest_ = std::max(busiest_, std::min(latency, server_cpu_ - before));
  }

  double percentile(double share) const {
    return latencies_[static_cast<std::size_t>(share * static_cast<double>(latencies_.size() - 1))];
  }

  const Job& job_;
  Chooser chooser_;
  int epoll_ = epoll_create1(0);
  std::deque<Connection> connections_;
  std::deque<Connection*> idle_;
  Time start_;
  std::uint64_t started_ = 0;
  std::deque<double> latencies_;
  double server_cpu_ = 0;
  double busiest_ = 0;
};

}  // namespace
}  // namespace mayfly::bench

int main(int count, char** words) try {
  using namespace mayfly::bench;
  std::cout << std::fixed << std::setprecision(3);
  if (count > 1 && std::string_view(words[1]) == "cpu") {
    std::vector<pid_t> pids;
    for (int index = 2; index < count; ++index) pids.push_back(std::stoi(words[index]));
    std::cout << cpu_time(pids) << '\n';
    return 0;
  }
  const Job job = read_job(std::string(std::istreambuf_iterator<char>(std::cin), {}));
  Run(job).measure();
} catch (const std::exception& error) {
  std::cerr << error.what();
  return 1;
}
