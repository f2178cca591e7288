"""Cases: reading their files, and making variants of them."""
