//! The filters and tests of `ansible.utils` for IP and hardware addresses. Many give `False` or `None` for input that
//! does not fit, as playbooks expect.

mod arguments;
mod block;
mod hardware;
mod predicates;
mod query;
mod subnets;

use churten_jinja::Depth::Deep;
use churten_value::Value;

use block::Family;
pub(crate) use predicates::TESTS;

use crate::filters::filter::Filter;

pub(crate) const FILTERS: &[Filter] = &[
    Filter::new("ansible.utils.ipaddr", Deep, |_, input, args| query::filter(&input, args, None)),
    Filter::new("ansible.utils.ipv4", Deep, |_, input, args| query::filter(&input, args, Some(Family::V4))),
    Filter::new("ansible.utils.ipv6", Deep, |_, input, args| query::filter(&input, args, Some(Family::V6))),
    Filter::new("ansible.utils.ipwrap", Deep, |_, input, args| query::wrap(&input, args)),
    Filter::new("ansible.utils.ipmath", Deep, |_, input, args| subnets::add(&input, args)),
    Filter::new("ansible.utils.ipsubnet", Deep, |_, input, args| subnets::subnet(&input, args)),
    Filter::new("ansible.utils.nthhost", Deep, |_, input, args| subnets::nth_host(&input, args)),
    Filter::new("ansible.utils.next_nth_usable", Deep, |_, input, args| subnets::nth_usable(&input, args, 1)),
    Filter::new("ansible.utils.previous_nth_usable", Deep, |_, input, args| subnets::nth_usable(&input, args, -1)),
    Filter::new("ansible.utils.network_in_network", Deep, |_, input, args| {
        subnets::holds(&input, &args.one("test")?, false).map(Value::Bool)
    }),
    Filter::new("ansible.utils.network_in_usable", Deep, |_, input, args| {
        subnets::holds(&input, &args.one("test")?, true).map(Value::Bool)
    }),
    Filter::new("ansible.utils.reduce_on_network", Deep, |_, input, args| subnets::reduce(&input, args)),
    Filter::new("ansible.utils.cidr_merge", Deep, |_, input, args| subnets::merge(&input, args)),
    Filter::new("ansible.utils.ip4_hex", Deep, |_, input, args| subnets::hexadecimal(&input, args)),
    Filter::new("ansible.utils.hwaddr", Deep, |_, input, args| hardware::filter(&input, args)),
    Filter::new("ansible.utils.macaddr", Deep, |_, input, args| hardware::filter(&input, args)),
    Filter::new("ansible.utils.slaac", Deep, |_, input, args| hardware::slaac(&input, args)),
];
