"""Hand Gram matrices to scikit-learn. The items are its digits, as sets of inked pixels."""

from sklearn.datasets import load_digits
from sklearn.decomposition import KernelPCA
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

from structkern import AllSubsetKernel

pixels, digits = load_digits(return_X_y=True)
train, test, y_train, y_test = train_test_split(pixels > 7, digits, random_state=0)

kernel = AllSubsetKernel("auto", normalize=True).calibrate(train)
gram = kernel(train)

model = SVC(kernel="precomputed", C=10).fit(gram, y_train)
print(f"SVC: accuracy {model.score(kernel(test, train), y_test):.3f} with {kernel}")

plane = KernelPCA(2, kernel="precomputed", random_state=0).fit(gram)
print("KernelPCA: the first test digit lies at", plane.transform(kernel(test[:1], train))[0])
