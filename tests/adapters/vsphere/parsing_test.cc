#include <gmock/gmock.h>

#include "adapters/vsphere/credentials_file.h"

namespace reckon::vsphere {
namespace {

TEST(VSphereUrl, FillsInTheSchemeAndPath) {
  const std::pair<const char*, const char*> cases[] = {
      {"vc.example", "https://vc.example/sdk"},
      {"vc.example:8443", "https://vc.example:8443/sdk"},
      {"fd00::1", "https://[fd00::1]/sdk"},
      {"[fd00::1]:8443", "https://[fd00::1]:8443/sdk"},
      {"http://vc.example/other", "http://vc.example/other"},
      {"https://me:canary@vc.example", "https://vc.example/sdk"},
  };
  for (const auto& [server, url] : cases) EXPECT_EQ(url_of(server).value_or("error"), url);
  for (const char* bad : {"", "ftp://vc.example", "file:///sdk", "vc example", "vc.example\r\nX: y"})
    EXPECT_FALSE(url_of(bad)) << bad;
}

TEST(VSphereCredentials, KeepsQuotedTextAndNeverQuotesIt) {
  EXPECT_EQ(parse_credentials("username: 'vsphere.local\\user'\npassword: 'it''s'\nother: 1").value(),
            (Login{"vsphere.local\\user", "it's"}));
  EXPECT_EQ(parse_credentials("{username: u, password: 1234}").value().password, "1234");
  for (const char* bad : {"", "canary", "password: canary", "username: u\npassword:", "username: u\npassword: 'canary",
                          "username: u\npassword: [canary]", "username: u\npassword: *canary"}) {
    const Result<Login> login = parse_credentials(bad);
    ASSERT_FALSE(login) << bad;
    EXPECT_THAT(login.error().message, testing::Not(testing::HasSubstr("canary")));
  }
}

}  // namespace
}  // namespace reckon::vsphere
