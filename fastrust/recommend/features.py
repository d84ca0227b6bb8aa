"""The names of a candidate's features, in the order of csrc/recommend/candidates.hpp.

A name fixes a feature's meaning for good, since a saved network asks for it by that name. Below, a
walk from an item of the history sums the weights of the users that it shares with the candidate,
over the root of its degree and times the candidate's damping.
"""

FEATURES = (
    "retrieval",
    *("walk", "from_share", "to_share", "cosine", "cosine_squared", "linked", "best_cosine"),
    *("best_confidence", "liked_walk", "second_walk", "alike_users", "most_alike_users", "ease"),
    *("recent_walk", "last_cosine", "after_recent", "before_recent", "after_last", "before_last"),
    *("near_any", "second_near", "friends", "close_friends"),
    *("terms", "recent_terms", "last_terms", "best_term", "own_count", "own_recency", "own_liking"),
    *("svd_16", "svd_64", "svd", "svd_sharpened", "liked_svd"),
    *("svd_cosine", "last_svd_cosine", "recent_svd_cosine", "term_ridge"),
    *("degree", "last_share", "mean_value", "trend", "mean_term_ridge"),
    *("history_length", "history_value", "history_degree", "friend_count"),
)
#: Those that mean nothing where clicks have no order, and where all have one value and count.
NEED_ORDER = (
    *("recent_terms", "last_terms", "own_recency", "last_svd_cosine", "recent_svd_cosine"),
    *("last_share", "trend"),
)
NEED_VALUES = ("liked_walk", "liked_svd", "own_liking")
#: A session has no counts, so the level of a history's counts must not matter.
NEED_RATINGS = ("mean_value", "history_value")
#: The columns of `Tables.statistics`.
DEGREE, INVERSE_ROOT, INVERSE_NORM, LAST_SHARE, MEAN_VALUE, TREND, MEAN_RIDGE = range(7)
#: The columns of the values of clicks.
VALUE, COUNT, TIME = range(3)
