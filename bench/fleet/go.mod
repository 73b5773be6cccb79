module reckon/bench/fleet

go 1.26.0
