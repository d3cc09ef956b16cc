cdef struct Node:
    int production  # equal for nodes with the same label and the same children's labels
    int subtree  # equal for nodes that root identical subtrees
    int link  # equal for the same production in the same slot of the same parent production
    int parent  # its place in the tree; -1, like the link, for the root and for leaves
