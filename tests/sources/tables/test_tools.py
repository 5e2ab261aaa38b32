"""Tables with the real headings of other tools' exports. The rows are made up."""

# ruff: noqa: C408

import json

import pytest
from msgspec import structs

from credstream.core.post import given_id
from tests.made_up.archives import ISO_NOON, NOON, lines, table

from .made_up import snowflake

ID, LINK, TEXT = snowflake(), "https://news.example/ferry", "The ferry stops on Sundays"
ON_X, SHORT = f"http://twitter.com/heron1/statuses/{ID}", f"{TEXT} https://t.co/a1"
DATE, SECONDS = "2020-09-13 12:26:40", NOON // 1000
REDDIT, TOOT = "/r/tides/comments/9ka1hp/the_ferry/", "https://social.example/@heron1/104857600000000001"

# For each tool: a row, and what its post must have beside its time.
# fmt: off
TOOLS = {
    "Brandwatch": (
        {"Query Id": 1998, "Query Name": "Ferry", "Date": f"{DATE}.0", "Title": SHORT, "Snippet": SHORT,
         "Url": ON_X, "Domain": "twitter.com", "Page Type": "twitter", "Language": "en", "Author": "heron1",
         "Full Name": "heron1 (Heron)", "Full Text": SHORT, "Expanded URLs": LINK, "Mentioned Authors": "",
         "Resource Id": "9a1b0c2d3e4f5a6b7c8d9e0f1a2b3c4d", "Facebook Shares": 0, "Instagram Followers": 0,
         "Twitter Author ID": 77, "Twitter Followers": 30, "Twitter Following": 5, "Twitter Likes": 9,
         "Twitter Reply Count": 1, "Twitter Reply to": "", "Twitter Retweet of": "", "Twitter Retweets": 4},
        dict(network="x", id=ID, author_id="77", handle="heron1", text=SHORT, followers=30, friends=5,
             retweet_count=4, like_count=9, links=(LINK,)),
    ),
    "Meltwater": (
        {"Date": "13-Sep-2020 02:26PM", "Headline": "", "URL": ON_X, "Opening Text": "", "Hit Sentence": TEXT,
         "Source": "Twitter", "Influencer": "@heron1", "Language": "English", "Reach": 30,
         "Tweet Id": f'"{ID}"', "Twitter Id": '"77"', "Twitter Client": "Twitter Web App",
         "Twitter Screen Name": "Heron", "Twitter User Profile Url": "https://twitter.com/heron1",
         "Twitter Bio": "I watch tides", "Twitter Followers": 30, "Twitter Following": 5,
         "Alternate Date Format": "Sep 13, 2020", "Time": "2:26 PM"},
        dict(network="x", id=ID, author_id="77", handle="heron1", text=TEXT, followers=30, friends=5,
             client="Twitter Web App", description="I watch tides", links=()),
    ),
    "Netlytic": (
        {"id": 1, "guid": ON_X, "link": ON_X, "pubdate": "2020-09-13 08:26:40", "author": "heron1",
         "title": TEXT, "description": TEXT, "source": "Twitter Web App", "user_id": 77,
         "user_statuses_count": 8, "user_friends_count": 5, "user_followers_count": 30,
         "user_bio": "I watch tides", "lang": "en"},
        dict(network="x", id=ID, author_id="77", handle="heron1", text=TEXT, followers=30, friends=5,
             description="I watch tides"),
    ),
    "CrowdTangle": (
        {"Page Name": "Harbour News", "User Name": "harbournews", "Facebook Id": 1000640001,
         "Page Description": "News of the bay", "Page Created": "2011-02-03 10:00:00", "Likes at Posting": 25,
         "Followers at Posting": 30, "Post Created": "2020-09-13 08:26:40 EDT",
         "Post Created Date": "2020-09-13", "Post Created Time": "08:26:40", "Type": "Link", "Likes": 9,
         "Comments": 1, "Shares": 4, "URL": "https://www.facebook.com/1000640001/posts/31580001",
         "Message": TEXT, "Link": "https://short.example/a", "Final Link": LINK, "Image Text": "",
         "Link Text": "Ferry", "Description": "A news item on the ferry"},
        dict(network="facebook", author_id="1000640001", handle="harbournews", name="Harbour News", text=TEXT,
             followers=30, retweet_count=4, like_count=9, links=(LINK,), description="News of the bay"),
    ),
    "Pushshift": (
        {"author": "heron-1", "author_fullname": "t2_5mk6v", "created_utc": SECONDS, "id": "9ka1hp",
         "name": "t3_9ka1hp", "num_comments": 1, "num_crossposts": 4, "permalink": REDDIT, "score": 9,
         "selftext": "", "subreddit": "tides", "subreddit_subscribers": 900, "title": TEXT, "url": LINK},
        dict(network="reddit", id="9ka1hp", handle="heron-1", name=None, text=TEXT, followers=None,
             like_count=9, reply_count=1, links=(LINK,), address=f"https://www.reddit.com{REDDIT}"),
    ),
    "4CAT, TikTok": (
        {"id": 6871947673600000001, "thread_id": 6871947673600000001, "author": "heron.1",
         "author_full": "Heron", "author_id": 77, "author_followers": 30, "body": TEXT, "timestamp": SECONDS,
         "music_name": "Waves", "music_url": "https://cdn.example/music/1",
         "video_url": "https://cdn.example/video/1",
         "tiktok_url": "https://tiktok.com/@heron.1/video/6871947673600000001",
         "thumbnail_url": "https://cdn.example/cover/1", "likes": 9, "comments": 1, "shares": 4},
        dict(network="tiktok", id="6871947673600000001", author_id="77", handle="heron.1", name="Heron",
             text=TEXT, followers=30, retweet_count=4, like_count=9, links=()),
    ),
    "YouTube Data Tools": (
        {"id": "UgxA1b2C3d4AaABAg.9Dk", "replyCount": "", "likeCount": 9, "publishedAt": DATE,
         "authorName": "Heron One", "text": TEXT, "authorChannelId": "UCa1b2C3d4e5F6g7H8i9J0kl",
         "authorChannelUrl": "http://www.youtube.com/channel/UCa1b2C3d4e5F6g7H8i9J0kl", "isReply": 1,
         "isReplyTo": "UgxA1b2C3d4AaABAg", "isReplyToName": "Ann"},
        dict(network="youtube", id="UgxA1b2C3d4AaABAg.9Dk", author_id="UCa1b2C3d4e5F6g7H8i9J0kl",
             name="Heron One", text=TEXT, like_count=9, reply_to_post="UgxA1b2C3d4AaABAg", links=()),
    ),
    "telegram-tracker": (
        {"signature": "msg_iteration.0.user.harbour.post.512", "channel_id": 1100000001,
         "channel_name": "harbour", "msg_id": 512, "message": TEXT, "cleaned_message": TEXT,
         "date": f"{DATE}+00:00", "msg_link": "https://t.me/harbour/512", "msg_from_peer": "",
         "msg_from_id": "", "views": 90, "number_replies": 1, "number_forwards": 4, "is_forward": 0,
         "forward_msg_link": "", "is_reply": 1, "reply_to_msg_id": 511,
         "reply_msg_link": "https://t.me/harbour/511", "contains_media": 0, "has_url": 1, "url": LINK},
        dict(network="telegram", id="512", author_id="1100000001", handle="harbour", text=TEXT, reply_count=1,
             retweet_count=4, reply_to_post="511", links=(LINK,), address="https://t.me/harbour/512"),
    ),
    "weibo-crawler": (
        {"用户id": 6000000001, "昵称": "苍鹭", "id": "4548000000000001\t", "bid": "JkAbCdEfG",
         "正文": "渡轮周日停运",
         "头条文章url": "", "原始图片url": "https://pictures.example/a.jpg", "视频url": "", "位置": "",
         "日期": "2020-09-13T20:26:40", "工具": "iPhone", "点赞数": 9, "评论数": 1, "转发数": 4, "话题": "",
         "@用户": "", "完整日期": "2020-09-13 20:26:40"},
        dict(network="weibo", id="4548000000000001", author_id="6000000001", name="苍鹭", text="渡轮周日停运",
             retweet_count=4, like_count=9, reply_count=1, links=()),
    ),
    "weibo-search": (
        {"id": 4548000000000001, "bid": "JkAbCdEfG", "user_id": 6000000001, "用户昵称": "苍鹭",
         "微博正文": "#渡轮#周日停运", "话题": "渡轮", "转发数": 4, "评论数": 1, "点赞数": 9,
         "发布时间": "2020-09-13 20:26:40", "retweet_id": ""},
        dict(network="weibo", text="#渡轮#周日停运", hashtags=("渡轮",), retweet_count=4, like_count=9),
    ),
    "TikTok's Research API": (
        {"id": 6871947673600000001, "create_time": SECONDS, "username": "heron.1", "video_description": TEXT,
         "music_id": 6871947673600000002, "like_count": 9, "share_count": 4, "hashtag_names": "['ferry']"},
        dict(network="tiktok", handle="heron.1", text=TEXT, retweet_count=4, hashtags=("ferry",)),
    ),
    "tuber": (
        {"videoId": "a1b2C3d4e5F", "textDisplay": f"<b>{TEXT}</b>", "textOriginal": f"*{TEXT}*",
         "authorDisplayName": "@heron1", "authorChannelId.value": "UCa1b2C3d4e5F6g7H8i9J0kl", "likeCount": 9,
         "publishedAt": ISO_NOON, "id": "UgxA1b2C3d4AaABAg"},
        dict(network="youtube", id="UgxA1b2C3d4AaABAg", author_id="UCa1b2C3d4e5F6g7H8i9J0kl",
             text=f"*{TEXT}*", like_count=9),
    ),
    "Mastodon.py, flattened": (
        {"id": 104857600000000001, "created_at": ISO_NOON, "content": f"<p>{TEXT}</p>", "url": TOOT,
         "account.id": 77, "account.username": "heron1", "account.acct": "heron1@social.example"},
        dict(network="mastodon", author_id="77", handle="heron1@social.example", text=TEXT),
    ),
    "rtoot": (
        {"id": 104857600000000001, "uri": "https://social.example/users/heron1/statuses/104857600000000001",
         "created_at": ISO_NOON, "content": f'<p>{TEXT} <a href="{LINK}">here</a></p>', "spoiler_text": "",
         "reblogs_count": 4, "favourites_count": 9, "replies_count": 1, "url": TOOT, "in_reply_to_id": "NA",
         "in_reply_to_account_id": "NA", "language": "en", "text": "NA",
         "account": json.dumps({"id": "77", "username": "heron1", "acct": "heron1", "followers_count": 30})},
        dict(network="mastodon", id="104857600000000001", author_id="77", handle="heron1", followers=30,
             text=f"{TEXT} here", retweet_count=4, like_count=9, links=(LINK,), address=TOOT),
    ),
}
# fmt: on


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tools_export_needs_no_option(read, tool):
    cells, expected = TOOLS[tool]
    reading = read((lines if tool == "Pushshift" else table)(cells))
    assert (reading.refusal, reading.reasons, reading.losses) == ("", [], "")
    (post,) = reading.posts
    found = (structs.asdict(post.profile) if post.profile else {}) | structs.asdict(post)
    found |= {name: given_id(found[name]) for name in ("id", "author_id", "reply_to_post") if found[name]}
    assert {name: found.get(name) for name in expected} == expected
    assert post.created_at == (NOON - 40_000 if tool == "Meltwater" else NOON)  # It gives no seconds.
