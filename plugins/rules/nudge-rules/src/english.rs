//! An announcement of work, in English.

const INTENTIONS: &str = "i'll|i will|i'm going to|i am going to|i'm about to|let me|let's|i need to|i still need to|\
    i now need to|we'll now|we will now|i'm now going to|i am now going to";
/// These need no subject at the start of a sentence.
const OPENINGS: &str = "next step:|next up|moving on to|proceeding to|proceeding with|time to |on to ";
/// As in "Now running the tests".
const ACTIONS: &str = "adding|applying|building|checking|fixing|implementing|rerunning|running|testing|updating|\
    verifying|working|writing";
/// After an intention, these leave nothing to do.
const NO_WORK: &str = "know|not|never|leave|stop|wait for you|keep that|keep this|keep it in mind|be |need |have |defer|\
    remember|avoid|hold|let you|summari|sum up|recap|explain|show|describe|clarify|outline|walk you|break |point out";
/// An offer, a condition or a request puts the next move with the user.
const FOR_THE_USER: &str = "if |once you|when you|whenever|unless |after you|should you|would you|let me know|please |\
    say the word|tell me|from you|your approval|your go-ahead|next time|in future|in the future|from now on|\
    going forward|follow-up";

/// `sentence` is in lower case.
pub fn is_promise(sentence: &str) -> bool {
    // Here `if` is no condition.
    let sentence = ["check", "see", "verify", "test", "out"]
        .iter()
        .fold(sentence.to_owned(), |text, verb| text.replace(&format!("{verb} if "), &format!("{verb} whether ")));
    let found = |phrases: &'static str| {
        let starts_a_word = |(at, _): &(usize, &str)| !sentence[..*at].ends_with(|before: char| before.is_alphabetic());
        let places = phrases.split('|').flat_map(|phrase| sentence.match_indices(phrase)).filter(starts_a_word);
        Vec::from_iter(places.map(|(at, phrase)| &sentence[at + phrase.len()..]))
    };
    let begins = |text: &str, phrases: &str| phrases.split('|').any(|phrase| text.starts_with(phrase));
    let is_work = |rest: &&str| rest.strip_prefix(' ').is_some_and(|rest| !begins(rest, NO_WORK));
    let after_now = ["now ", "next, ", "i'm now ", "i am now "].iter().find_map(|lead| sentence.strip_prefix(lead));
    found(FOR_THE_USER).is_empty()
        && (found(INTENTIONS).iter().any(is_work)
            || begins(&sentence, OPENINGS)
            || after_now.is_some_and(|rest| begins(rest, ACTIONS)))
}
