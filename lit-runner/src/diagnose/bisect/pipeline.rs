//! A pass pipeline such as `function(sroa,loop-mssa(licm<a;b>)),globaldce`, and parts of it.

pub(super) struct Pipeline<'a> {
    /// The passes that wrap no others, in order.
    passes: Vec<Pass<'a>>,
}

struct Pass<'a> {
    name: &'a str,
    /// The adaptors around it, outermost first, each with its offset in the text.
    nest: Vec<(usize, &'a str)>,
}

impl<'a> Pipeline<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (mut passes, mut nest, mut start, mut in_parameters) =
            (Vec::new(), Vec::new(), 0, 0_usize);
        for (at, c) in text.char_indices().chain([(text.len(), ',')]) {
            match c {
                '<' | '{' => in_parameters += 1,
                '>' | '}' => in_parameters = in_parameters.saturating_sub(1),
                '(' | ')' | ',' if in_parameters == 0 => {
                    let name = text[start..at].trim();
                    if c == '(' {
                        nest.push((start, name));
                    } else if !name.is_empty() {
                        passes.push(Pass { name, nest: nest.clone() });
                    }
                    if c == ')' {
                        nest.pop();
                    }
                    start = at + 1;
                }
                _ => {}
            }
        }
        Self { passes }
    }

    pub fn len(&self) -> usize {
        self.passes.len()
    }

    pub fn name(&self, index: usize) -> &'a str {
        self.passes[index].name
    }

    /// The pipeline of just the passes at `indices`, each inside its adaptors.
    pub fn part(&self, indices: &[usize]) -> String {
        let (mut text, mut open): (String, &[(usize, &str)]) = (String::new(), &[]);
        for Pass { name, nest } in indices.iter().map(|index| &self.passes[*index]) {
            let shared = open.iter().zip(nest).take_while(|(a, b)| a == b).count();
            text += &")".repeat(open.len() - shared);
            if !text.is_empty() {
                text.push(',');
            }
            text.extend(nest[shared..].iter().flat_map(|(_, adaptor)| [adaptor, "("]));
            text += name;
            open = nest;
        }
        text + &")".repeat(open.len())
    }
}
