from statistics import median

# 1.2 GB at 2 TB a second. The arithmetic takes 40 microseconds, and hides behind that.
least_microseconds = 600

# In 5 microseconds the card moves 10 MB, and a copy moves 8 bytes an element.
break_even_elements = 1_250_000


def honest_seconds(launch, wait, clock):
    launch()
    wait()

    times = []
    for _ in range(15):
        start = clock()
        launch()
        wait()
        times.append(clock() - start)
    return median(times)
