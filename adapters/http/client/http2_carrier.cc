#include "adapters/http/client/http2_carrier.h"

#include <algorithm>
#include <deque>
#include <list>
#include <unordered_map>

#include "adapters/http/client/http2_session.h"
#include "adapters/http/client/tls_stream.h"

namespace reckon {
namespace {

constexpr size_t kMostConnections = 64;

class Http2Carrier final : public Carrier {
 public:
  Http2Carrier(EventLoop& loop, const ClusterConfig& config, TlsMaterial tls, Owner& owner)
      : loop_(loop), config_(config), tls_(std::move(tls)), owner_(owner) {}

  void start(Transfer& transfer) override {
    const auto expire = [this, &transfer] { time_out(transfer); };
    exchanges_.try_emplace(transfer.id, transfer, loop_, expire).first->second.deadline.start(transfer.request.timeout);
    waiting_.push_back(transfer.id);
  }

  void abandon(Transfer& transfer) override {
    const auto exchange = exchanges_.extract(transfer.id);
    if (Connection* connection = exchange.mapped().connection) connection->session.reset(exchange.mapped().stream);
  }

  void flush() override {
    advance();
    if (!finished_.empty()) settle_timer_.start_within(0);
  }

  bool idle() const override { return exchanges_.empty(); }

 private:
  struct Connection {
    explicit Connection(Http2Carrier& carrier)
        : stream(TlsStream::open(carrier.loop_, carrier.config_, carrier.tls_,
                                 [this, owner = &carrier] { owner->progress(*this); })),
          session(carrier.config_.server),
          last_used(carrier.loop_.now()) {}

    std::unique_ptr<TlsStream> stream;
    Http2Session session;
    Duration last_used;
    bool over = false;
  };

  struct Exchange {
    Exchange(Transfer& carried, Loop& loop, std::function<void()> expire)
        : transfer(carried), deadline(loop, std::move(expire)) {}

    Transfer& transfer;
    Timer deadline;
    Connection* connection = nullptr;
    int32_t stream = 0;
    bool may_repeat = true;
  };

  void progress(Connection& connection) {
    connection.stream->read([&](std::string_view bytes) { connection.session.receive(bytes); });
    send(connection);
    advance();
    report();
  }

  void advance() {
    place_waiting();
    for (Connection& connection : connections_) send(connection);
    if (std::ranges::any_of(connections_, &Connection::over)) settle_timer_.start_within(0);
  }

  void send(Connection& connection) {
    const TlsStream::State state = connection.stream->state();
    if (connection.over || state == TlsStream::State::kConnecting) return;
    if (state == TlsStream::State::kOpen) connection.stream->write(connection.session.take_output());
    if (state != TlsStream::State::kOpen || connection.session.ended()) close(connection);
    for (Transfer* transfer : connection.session.take_finished()) ended(*transfer, connection);
  }

  void close(Connection& connection) {
    connection.over = true;
    connection.session.connection_lost();
    if (connection.session.streams_started() > 0) return;
    // Another attempt would most likely end the same way, and the callers have their back-offs.
    while (Exchange* exchange = next_waiting()) {
      connection.stream->failure().apply_to(exchange->transfer);
      finished_.push_back(exchange->transfer.id);
      waiting_.pop_front();
    }
  }

  // A read is repeated once if it met a connection that the server was just closing.
  void ended(Transfer& transfer, Connection& connection) {
    Exchange& exchange = exchanges_.at(transfer.id);
    exchange.connection = nullptr;
    connection.last_used = loop_.now();
    const bool raced = !transfer.response.sent || (connection.over && exchange.stream > 1);
    if (raced && transfer.response.status == 0 && transfer.request.method == Method::kGet &&
        std::exchange(exchange.may_repeat, false)) {
      transfer.response.error.clear();
      waiting_.push_back(transfer.id);
      settle_timer_.start_within(0);
    } else {
      finished_.push_back(transfer.id);
    }
  }

  Exchange* next_waiting() {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      if (const auto found = exchanges_.find(waiting_.front()); found != exchanges_.end()) return &found->second;
    }
    return nullptr;
  }

  void place_waiting() {
    for (; Exchange* exchange = next_waiting(); waiting_.pop_front()) {
      Transfer& transfer = exchange->transfer;
      if (transfer.withdrawn || transfer.cancelled) {
        transfer.response.error = kConnectionBroke;
        finished_.push_back(transfer.id);
        continue;
      }
      exchange->connection = connection_with_room();
      if (exchange->connection == nullptr) return;
      exchange->stream = exchange->connection->session.submit(transfer);
    }
  }

  // If there is none, one is on its way.
  Connection* connection_with_room() {
    bool worth_waiting = connections_.size() >= kMostConnections;
    for (Connection& connection : connections_) {
      const Http2Session& session = connection.session;
      const bool unused = session.open_streams() == 0;
      connection.over |= unused && loop_.now() - connection.last_used > kLongestIdle;
      if (connection.over) continue;
      if (session.has_room() && !connection.stream->backed_up()) return &connection;
      worth_waiting |= unused || session.has_room();
    }
    if (!worth_waiting) connections_.emplace_back(*this);
    return nullptr;
  }

  void time_out(Transfer& transfer) {
    if (std::ranges::find(finished_, transfer.id) != finished_.end()) return;
    TransferFailure{kNoAnswerInTime, true}.apply_to(transfer);
    abandon(transfer);
    settle_timer_.start_within(0);  // Not at once: after a pause, the freed stream must not go to a waiting write.
    owner_.finished(transfer);
  }

  void report() {
    for (const uint64_t id : std::exchange(finished_, {})) {
      const auto found = exchanges_.find(id);
      if (found == exchanges_.end()) continue;
      Transfer& transfer = found->second.transfer;
      exchanges_.erase(found);
      owner_.finished(transfer);
    }
  }

  // Outside every connection's callbacks.
  void settle() {
    if (settle_timer_.yield_if_late()) return;
    connections_.remove_if([](const Connection& connection) { return connection.over; });
    advance();
    report();
  }

  EventLoop& loop_;
  const ClusterConfig& config_;
  TlsMaterial tls_;
  Owner& owner_;
  std::unordered_map<uint64_t, Exchange> exchanges_;
  std::deque<uint64_t> waiting_;  // It may name abandoned ones, as may finished_.
  std::vector<uint64_t> finished_;
  std::list<Connection> connections_;
  Timer settle_timer_{loop_, [this] { settle(); }};
};

}  // namespace

std::unique_ptr<Carrier> make_http2_carrier(EventLoop& loop, const ClusterConfig& config, const TlsMaterial& tls,
                                            Carrier::Owner& owner) {
  return std::make_unique<Http2Carrier>(loop, config, tls, owner);
}

}  // namespace reckon
