//! The options of LLVM's update scripts, as part of a command line.

use alight_update_checks::{ScriptOption, ScriptOptions, Values};
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

pub struct ScriptArguments(pub ScriptOptions);

fn argument(option: ScriptOption) -> Arg {
    let ScriptOption { name, value_name, .. } = option;
    let arg = Arg::new(name).long(name).short(option.letter).visible_aliases(option.aliases);
    let arg = match option.values {
        Values::None => arg.action(ArgAction::SetTrue).overrides_with(name),
        Values::OneEachTime => {
            arg.value_name(value_name).action(ArgAction::Append).allow_hyphen_values(true)
        }
        Values::Several => arg.value_name(value_name).num_args(1..).overrides_with(name),
        Values::Optional => arg.value_name(value_name).num_args(0..=1).overrides_with(name),
        _ => arg.value_name(value_name).overrides_with(name),
    };
    arg.help(option.help).help_heading("Options of LLVM's scripts")
}

impl Args for ScriptArguments {
    fn augment_args(command: Command) -> Command {
        command.args(ScriptOption::all().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ScriptArguments {
    /// The order counts among filters, and between an option and the one that withdraws it.
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut placed = Vec::new();
        for option in ScriptOption::all() {
            if matches.value_source(option.name) != Some(ValueSource::CommandLine) {
                continue;
            }
            let values = matches.get_raw(option.name).into_iter().flatten();
            let values = values.map(|value| value.to_string_lossy().into_owned());
            let mut places = matches.indices_of(option.name).into_iter().flatten();
            match option.values {
                Values::OneEachTime => {
                    placed.extend(values.map(|value| (places.next(), option, vec![value])));
                }
                Values::None => placed.push((places.last(), option, Vec::new())),
                _ => placed.push((places.last(), option, values.collect())),
            }
        }
        placed.sort_by_key(|setting| setting.0);
        let mut options = ScriptOptions::default();
        for (_, option, values) in placed {
            let invalid = |cause| clap::Error::raw(ErrorKind::InvalidValue, cause);
            options.add(option, values).map_err(invalid)?;
        }
        Ok(Self(options))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
