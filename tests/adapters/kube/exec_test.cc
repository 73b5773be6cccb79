#include "reckon/exec.h"

#include <gmock/gmock.h>

namespace reckon {
namespace {

std::string frame(char first_byte, const std::string& payload) {
  const size_t size = payload.size();
  const std::string length = size < 126 ? std::string{static_cast<char>(size)}
                                        : std::string{126, static_cast<char>(size >> 8U), static_cast<char>(size)};
  return first_byte + length + payload;
}

TEST(Exec, EachWordOfTheCommandStaysOneWord) {
  EXPECT_EQ(
      exec_request({"a", "p", "c", {"echo", "x y&command=z"}}).path,
      "/api/v1/namespaces/a/pods/p/exec?container=c&stdout=true&stderr=true&command=echo&command=x%20y%26command%3Dz");
}

TEST(Exec, OnlyAStatusSaysHowTheCommandEnded) {
  const std::string output = frame('\x02', "\x01" + std::string(200, 'x')) + frame('\x89', "ping") +
                             frame('\x80', "y") + frame('\x82', "\x02oh");
  const std::string failed = output + frame('\x82',
                                            "\x03"
                                            R"({"status": "Failure", "message": "exit code 1"})");
  const ExecResult result = exec_result({101, failed}).value();
  EXPECT_EQ(result.output, std::string(200, 'x') + "y");
  EXPECT_EQ(result.errors, "oh");
  EXPECT_EQ(result.failure, "exit code 1");
  EXPECT_EQ(exec_result({101, frame('\x82',
                                    "\x03"
                                    R"({"status": "Success"})")})
                .value()
                .failure,
            "");
  for (size_t size = 0; size < failed.size(); ++size) EXPECT_FALSE(exec_result({101, failed.substr(0, size)})) << size;
  EXPECT_EQ(exec_result({403, R"({"message": "no"})"}).error().message, "HTTP status 403: no");
}

}  // namespace
}  // namespace reckon
