#pragma once

#include <deque>
#include <list>

#include "adapters/kube/api_server.h"
#include "core/engine/input.h"

namespace reckon {

// Sends each write at most once, in order and a bounded number at a time, and reports exactly one outcome for each.
class Writer {
 public:
  static constexpr size_t kMostInFlight = 48;         // By default.
  static constexpr Duration kTimeout = 40 * kSecond;  // The server gives up after 34 s.

  Writer(ApiServer& server, InputSink& inputs, size_t most_in_flight)
      : server_(server), inputs_(inputs), most_in_flight_(most_in_flight), pause_(server.loop, [this] { pump(); }) {}

  void send(WriteRequest request);

  // What has not reached the wire finishes as kDropped, mostly before this returns. The rest runs to its end.
  void drop_unsent();

  bool idle() const { return queue_.empty() && flights_.empty(); }

  // How many of the objects that this controller reconciles have a write in flight.
  size_t objects_under_way(const Value& controller) const;

 private:
  struct Flight {
    WriteOutcome outcome;
    Discovery::Ticket resolving = {};
    std::string object_path = {};
    Call call = {};
    bool withdrawn = false;
    bool answered = false;
    Backoff backoff = {};
    std::unique_ptr<Timer> retry = {};
  };
  using FlightRef = std::list<Flight>::iterator;

  void pump();
  void launch(FlightRef flight);
  void transmit(FlightRef flight, const Resource& resource);
  void answered(FlightRef flight, const HttpResponse& response);
  void read_again(FlightRef flight);
  void was_read(FlightRef flight, const HttpResponse& response);
  void finish(FlightRef flight, WriteResult result);

  ApiServer& server_;
  InputSink& inputs_;
  size_t most_in_flight_;
  std::deque<WriteRequest> queue_;
  std::list<Flight> flights_;
  Timer pause_;  // No write starts while it runs, as after a 429.
};

}  // namespace reckon
