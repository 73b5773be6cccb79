module reckon/standins

go 1.26.0
