import flipfold as ff
import numpy as np

images = np.arange(24, dtype=np.uint8).reshape(2, 2, 2, 3)
ff.flip(images, axis=2, out=images)  # mirror each, in place
print(ff.std(images, axis=(0, 1, 2)).round(1))  # prints: [6.9 6.9 6.9]

table = np.array([[1, np.nan, 3], [4, 5, 6]])
print(ff.mean(table, axis=1, skip_nan=True))  # prints: [2. 5.]
print(ff.sum(table, where=[True, False, True]))  # prints: 14.0
print(ff.sum(table[1], weights=table[1]))  # prints: 77.0
print(ff.max(table[1], segments=[0, 2, 3]))  # prints: [5. 6.]
print(*ff.min(table[1], indices=True))  # prints: 4.0 0
print(ff.sum([1e30, 1.0, -1e30], exact=True))  # prints: 1.0
