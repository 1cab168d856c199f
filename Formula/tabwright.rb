# This repository is its own tap: see docs/install.md.
class Tabwright < Formula
  desc "Browser-automation agent runtime"
  license "MIT"
  # The clone that `brew tap` made, wherever that came from.
  head "file://#{File.expand_path("..", __dir__)}", using: :git, branch: "main"

  depends_on "cmake" => :build
  depends_on "ninja" => :build
  depends_on "pkgconf" => :build
  depends_on "cjson"
  depends_on "cnats"
  depends_on "jpeg-turbo"
  depends_on "libcsv"
  depends_on "libidn2"
  depends_on "libpng"
  depends_on "libwebsockets"
  depends_on "libyaml"
  depends_on "libzip"
  depends_on macos: :sonoma
  depends_on "openssl@3"
  depends_on "pcre2"

  uses_from_macos "curl"
  uses_from_macos "expat"
  uses_from_macos "sqlite"

  def install
    system "cmake", "-S", ".", "-B", "build", "-G", "Ninja", "-DTABWRIGHT_TESTS=OFF", *std_cmake_args
    system "cmake", "--build", "build"
    system "cmake", "--install", "build"
  end

  def caveats
    "tabwright needs Chrome, Chromium, Edge or Brave, and poppler to read PDFs. `tabwright doctor` checks both."
  end

  test do
    assert_match "--max-steps", shell_output("#{bin}/tabwright run --help")
    assert_match "no browser at", shell_output("#{bin}/tabwright observe about:blank --browser /none 2>&1", 3)
  end
end
