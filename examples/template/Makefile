# Builds build/bin/my-kind, and runs the test.
all:
	cmake -S . -B build
	cmake --build build --parallel 2
	build/controller_test
